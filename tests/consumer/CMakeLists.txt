# A user's project. .ci/packages builds it against each kind of installed copy.
cmake_minimum_required(VERSION 4.4)
project(Consumer CXX)

set(library Kiln::kiln)
if(KILN_URL)
  include(FetchContent)
  FetchContent_Declare(Kiln GIT_REPOSITORY ${KILN_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Kiln)
elseif(STATIC)
  find_package(Kiln 0.1 REQUIRED COMPONENTS static)
  set(library Kiln::static)
else()
  find_package(Kiln 0.1 REQUIRED)
endif()

add_executable(gemm src/gemm.cpp)
target_link_libraries(gemm PRIVATE ${library})

# The headers must compile as C++20, which is older than Kiln itself.
target_sources(gemm PRIVATE src/opencl_versions.cpp)
set_target_properties(gemm PROPERTIES CXX_STANDARD 20)
target_compile_options(gemm PRIVATE -Wall -Wextra -Werror)
