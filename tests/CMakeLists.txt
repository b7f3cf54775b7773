# Each folder here becomes the executable build/bin/test_FOLDER. A folder that needs more than its own
# sources, the harness and the library says so in an extra.cmake, where ${test} is its target.
find_package(GTest REQUIRED)

# Tests spend their time in kernels and in the compiler, not in their own code.
add_compile_options(-O0)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(kiln_test_support STATIC ${sources})
target_compile_options(kiln_test_support PRIVATE -O1)
target_include_directories(kiln_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kiln_test_support PUBLIC kiln_check GTest::gtest)

# Debian keeps reference BLAS in a folder of its own, whichever BLAS the system has selected. It has none for
# Windows, where the naive reference judges every call.
if(NOT WIN32)
  find_library(KILN_REFERENCE_BLAS NAMES blas/libblas.so.3 libblas.so.3 blas REQUIRED)
endif()
set_source_files_properties(support/oracle.cpp tools/bench_test.cpp
                            PROPERTIES COMPILE_DEFINITIONS REFERENCE_BLAS="${KILN_REFERENCE_BLAS}")

file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
if(NOT KILN_HAS_OFFLOAD)
  # These need offload, reference BLAS, a shell, or a loader that lets them stand in front of the driver.
  list(FILTER test_sources EXCLUDE REGEX "^(offload|reliability|routines|tools)/|^compat/(launches|queues_test)")
endif()
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE areas)
list(REMOVE_DUPLICATES areas)
list(REMOVE_ITEM areas support)
foreach(area ${areas})
  set(test test_${area})
  set(sources ${test_sources})
  list(FILTER sources INCLUDE REGEX "^${area}/")
  add_executable(${test} ${sources})
  target_link_libraries(${test} PRIVATE kiln_test_support GTest::gtest_main)
  add_test(NAME ${area} COMMAND ${test} --gtest_brief=1)
  include(${CMAKE_CURRENT_SOURCE_DIR}/${area}/extra.cmake OPTIONAL)
endforeach()

# The user's own tuning must not change what is tested, and the tests' kernels must not crowd out the user's.
get_property(tests DIRECTORY PROPERTY TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT KILN_TUNING_FILE=/dev/null
             KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)
