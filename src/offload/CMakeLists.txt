# libkiln_offload: Fortran BLAS and CBLAS on host memory. It holds all of Kiln, so one file is enough.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(generate|mixed_dot)\\.cpp$")

# All but the entry points, for their generator, the kiln command and the tests too.
add_library(kiln_offload_core STATIC ${sources})
target_include_directories(kiln_offload_core PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kiln_offload_core PUBLIC kiln_core ${CMAKE_DL_LIBS})

add_executable(kiln_offload_generator generate.cpp)
set_target_properties(kiln_offload_generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(kiln_offload_generator PRIVATE -O0)
target_link_libraries(kiln_offload_generator PRIVATE kiln_offload_core)

# The generator is relinked whenever Kiln changes, but its output rarely does.
add_custom_command(OUTPUT generated.cpp BYPRODUCTS entry_points.cpp DEPENDS kiln_offload_generator
                   COMMAND kiln_offload_generator generated.cpp
                   COMMAND ${CMAKE_COMMAND} -E copy_if_different generated.cpp entry_points.cpp)
add_custom_target(kiln_offload_entry_points DEPENDS generated.cpp)

add_library(kiln_offload SHARED mixed_dot.cpp ${CMAKE_CURRENT_BINARY_DIR}/entry_points.cpp)
add_library(Kiln::offload ALIAS kiln_offload)
add_dependencies(kiln_offload kiln_offload_entry_points)
# A forwarded call is a jump only if it is optimised.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/entry_points.cpp PROPERTIES COMPILE_OPTIONS -O2)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(kiln_offload PROPERTIES EXPORT_NAME offload LINK_DEPENDS ${exports})
target_link_options(kiln_offload PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined
                    LINKER:-z,nodelete)
target_link_libraries(kiln_offload PRIVATE kiln_offload_core)
