if(NOT TARGET clBLAS)
  set_target_properties(${test} PROPERTIES EXCLUDE_FROM_ALL ON)
  set_tests_properties(${area} PROPERTIES DISABLED ON)
  return()
endif()
target_sources(${test} PRIVATE compat/calls.cpp)
target_link_libraries(${test} PRIVATE clBLAS clblast)

if(CMAKE_CROSSCOMPILING)  # Oclgrind runs only programs of this machine.
  return()
endif()
add_test(NAME oclgrind COMMAND ${CMAKE_CURRENT_LIST_DIR}/oclgrind.sh $<TARGET_FILE:${test}> */Kernels.*
         --check-api --data-races --uniform-writes)
set_tests_properties(oclgrind PROPERTIES SKIP_RETURN_CODE 77)
