# Every folder but the entry points goes into the one library.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER library_sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/(cli|worker)/")

add_library(tensmith SHARED ${library_sources})
add_library(tensmith::tensmith ALIAS tensmith)
unite_by_folder(tensmith)
embed_builtins(tensmith)
target_compile_features(tensmith PUBLIC cxx_std_23)
target_compile_definitions(tensmith PRIVATE TENSMITH_VERSION="${PROJECT_VERSION}")
target_compile_options(tensmith PRIVATE -fno-semantic-interposition)
target_include_directories(tensmith PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(tensmith SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR} ${OPENCL_INCLUDE_DIR}
                                                   ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(tensmith PRIVATE tensmith_internals SQLite3::SQLite3 ${LLVM_STATIC_LIBRARIES}
                                       ${CMAKE_DL_LIBS})
target_link_libraries(tensmith PRIVATE Eigen3::Eigen ZLIB::ZLIB ${CSV_LIBRARY} ${ZIP_LIBRARY} tomlplusplus::tomlplusplus)
target_link_libraries(tensmith PRIVATE ${CRYPTO_LIBRARY})
target_link_options(tensmith PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:--gc-sections
                                     LINKER:--as-needed LINKER:--build-id=sha1)

# What code inside the project needs in order to include the headers under src/.
add_library(tensmith_internals INTERFACE)
target_include_directories(tensmith_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tensmith_internals INTERFACE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

# The library looks for the worker in its own folder.
add_executable(tensmith-worker worker/main.cpp worker/heap_hooks.cpp)
target_link_libraries(tensmith-worker PRIVATE tensmith tensmith_internals)
set_target_properties(tensmith-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(command ${command_sources})
add_executable(tensmith::command ALIAS command)
unite_by_folder(command)
target_compile_definitions(command PRIVATE TENSMITH_VERSION="${PROJECT_VERSION}")
target_link_libraries(command PRIVATE tensmith tensmith_internals CLI11::CLI11)
set_target_properties(command PROPERTIES OUTPUT_NAME tensmith)
add_dependencies(command tensmith-worker)

add_executable(tensmith-rocfft cli/rocfft/main.cpp cli/terminal.cpp)
target_link_libraries(tensmith-rocfft PRIVATE tensmith tensmith_internals CLI11::CLI11)
add_dependencies(command tensmith-rocfft)
