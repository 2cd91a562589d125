# In a unity build, compiles each folder of a target as one unit. Most of a file's compile time goes on library
# headers, which a folder's files share.
function(unite_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  # Under the sanitizers, optimising most folders takes longer than it saves in the tests.
  foreach(group IN LISTS TENSMITH_UNOPTIMISED_FOLDERS)
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx
                                PROPERTIES COMPILE_OPTIONS -O0)
  endforeach()
endfunction()
