add_library(faulty_driver MODULE ${CMAKE_CURRENT_LIST_DIR}/shim/faulty_driver.cpp)
target_link_libraries(faulty_driver PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
add_library(faulty_peer MODULE ${CMAKE_CURRENT_LIST_DIR}/shim/faulty_peer.cpp)
add_dependencies(${test} kiln_command faulty_driver faulty_peer)
target_compile_definitions(${test} PRIVATE KILN_COMMAND="$<TARGET_FILE:kiln_command>"
                           KILN_VERSION="${PROJECT_VERSION}" FAULTY_PEER="$<TARGET_FILE:faulty_peer>"
                           FAULTY_DRIVER="$<TARGET_FILE:faulty_driver>" COMPILER="${CMAKE_CXX_COMPILER}")
if(TARGET clBLAS)
  add_dependencies(${test} clBLAS clblast)
  target_compile_definitions(${test} PRIVATE CLBLAS="$<TARGET_FILE:clBLAS>" CLBLAST="$<TARGET_FILE:clblast>")
endif()

# The command's own code, for the tests that need no process.
target_include_directories(${test} PRIVATE ${PROJECT_SOURCE_DIR}/tools/kiln)
target_link_libraries(${test} PRIVATE "$<FILTER:$<TARGET_OBJECTS:kiln_command>,EXCLUDE,/(main|run)[.]cpp>")

if(CMAKE_CROSSCOMPILING)
  set(need_a_native_compiler Ktest.Passes*:Ktest.Runs*)
  set(limit_the_time_to_build InterruptedTune.*:Bench.GoesOnWithoutAPeer*)
  # QEMU cannot start offload's helper, and does not report a program that fails to start.
  set(need_real_processes Bench.CallsKilnThroughAnotherInterface:Bench.SaysWhyItCannotCallThroughPython)
  set_property(TEST ${area} APPEND PROPERTY ENVIRONMENT
               GTEST_FILTER=-${need_a_native_compiler}:${limit_the_time_to_build}:${need_real_processes})
endif()
