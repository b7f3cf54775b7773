cmake_minimum_required(VERSION 4.4)
project(Client C)

find_package(clBLAS 2.12 REQUIRED)
add_executable(for_clblas clblas.c)
target_include_directories(for_clblas PRIVATE ${CLBLAS_INCLUDE_DIRS})
target_link_libraries(for_clblas ${CLBLAS_LIBRARIES})

find_package(CLBlast REQUIRED)
add_executable(for_clblast clblast.c)
target_link_libraries(for_clblast clblast)
