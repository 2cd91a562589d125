include(GoogleTest)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

# Optimising the tests takes far longer than it saves in running them.
if(CMAKE_UNITY_BUILD)
  add_compile_options(-O0)
endif()

# One program per folder, from the folder's *_test.cpp files and the shared helpers.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC tensmith tensmith_internals GTest::gmock rapidcheck ${MPFR_LIBRARY} ${ZIP_LIBRARY})

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(sources)
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test PRIVATE test_support)
    unite_by_folder(${folder}_test)
    gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  endif()
endforeach()

add_executable(faulty_worker tune/faulty_worker/main.cpp)
target_link_libraries(faulty_worker PRIVATE tensmith tensmith_internals)
target_compile_definitions(tune_test PRIVATE FAULTY_WORKER="$<TARGET_FILE:faulty_worker>")
add_dependencies(tune_test faulty_worker)

add_executable(math_survey EXCLUDE_FROM_ALL survey/math_survey.cpp)
target_compile_options(math_survey PRIVATE -O2)
target_link_libraries(math_survey PRIVATE test_support)

add_executable(fuzz_readers EXCLUDE_FROM_ALL fuzz/readers.cpp)
target_include_directories(fuzz_readers PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_readers PRIVATE tensmith tensmith_internals)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)

# AArch64 kernels run under emulation, in a program that holds the loader and nothing else.
find_program(AARCH64_COMPILER aarch64-linux-gnu-g++)
find_program(AARCH64_EMULATOR qemu-aarch64)
if(AARCH64_COMPILER AND AARCH64_EMULATOR)
  set(runner ${CMAKE_CURRENT_BINARY_DIR}/aarch64_runner)
  set(runner_sources ${CMAKE_CURRENT_SOURCE_DIR}/codegen/aarch64_runner/main.cpp ${PROJECT_SOURCE_DIR}/src/runtime/image.cpp)
  add_custom_command(
    OUTPUT ${runner}
    COMMAND ${AARCH64_COMPILER} -std=c++23 -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src ${runner_sources}
            -static-libstdc++ -static-libgcc -Wl,--no-as-needed -lm -o ${runner}
    DEPENDS ${runner_sources})
  target_sources(test_support PRIVATE ${runner})
  set(runner_command "${AARCH64_EMULATOR} -L /usr/aarch64-linux-gnu '${runner}'")
endif()

add_dependencies(test_support tensmith-worker)
target_compile_definitions(cli_test PRIVATE TENSMITH_COMMAND="$<TARGET_FILE:command>")
add_dependencies(cli_test command)

target_compile_definitions(test_support PRIVATE AARCH64_RUNNER="${runner_command}")
