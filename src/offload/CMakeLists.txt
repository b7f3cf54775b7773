# libkiln_offload: Fortran BLAS and CBLAS on host memory. It is loaded into other people's programs, so the
# OpenCL driver runs in a process of its own, kiln-offload-helper, which the library finds from its own place.
set(helper_folder kiln)
set(helper_name kiln-offload-helper)

# All but the two programs and the exported functions, for those, the kiln command and the tests.
file(GLOB sources CONFIGURE_DEPENDS *.cpp channel/*.cpp program/*.cpp)
set(exporters ${sources})
list(FILTER exporters INCLUDE REGEX "/(imports|routing|serve|xerbla)\\.cpp$")
list(REMOVE_ITEM sources ${exporters} ${CMAKE_CURRENT_SOURCE_DIR}/generate.cpp)
add_library(kiln_offload_core STATIC ${sources})
target_include_directories(kiln_offload_core PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kiln_offload_core PUBLIC kiln_core ${CMAKE_DL_LIBS})
set_source_files_properties(channel/mailbox.cpp PROPERTIES COMPILE_DEFINITIONS KILN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(program/offloader.cpp
                            PROPERTIES COMPILE_DEFINITIONS KILN_HELPER_PATH="${helper_folder}/${helper_name}")
# It reads every result, at the speed of memory only if it is vectorised.
set_source_files_properties(program/specials.cpp PROPERTIES COMPILE_OPTIONS -O3)

file(GLOB sources CONFIGURE_DEPENDS helper/*.cpp)
add_executable(kiln_offload_helper ${sources})
set_target_properties(kiln_offload_helper PROPERTIES OUTPUT_NAME ${helper_name}
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${helper_folder})
target_link_options(kiln_offload_helper PRIVATE LINKER:--export-dynamic-symbol=mmap*)
target_link_libraries(kiln_offload_helper PRIVATE kiln_offload_core)

add_executable(kiln_offload_generator generate.cpp)
set_target_properties(kiln_offload_generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(kiln_offload_generator PRIVATE -O0)
target_link_libraries(kiln_offload_generator PRIVATE kiln_offload_core)

# The generator is relinked whenever Kiln changes, but its output rarely does.
add_custom_command(OUTPUT generated.cpp BYPRODUCTS entry_points.cpp DEPENDS kiln_offload_generator
                   COMMAND kiln_offload_generator generated.cpp
                   COMMAND ${CMAKE_COMMAND} -E copy_if_different generated.cpp entry_points.cpp)
add_custom_target(kiln_offload_entry_points DEPENDS generated.cpp)

add_library(kiln_offload SHARED ${exporters} ${CMAKE_CURRENT_BINARY_DIR}/entry_points.cpp)
add_library(Kiln::offload ALIAS kiln_offload)
add_dependencies(kiln_offload kiln_offload_entry_points kiln_offload_helper)
# A forwarded call is only a jump if it is optimised.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/entry_points.cpp PROPERTIES COMPILE_OPTIONS -O2)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(kiln_offload PROPERTIES EXPORT_NAME offload LINK_DEPENDS ${exports})
# The program may need another libstdc++, and has no use for OpenCL's loader.
target_link_options(kiln_offload PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined
                    LINKER:-z,nodelete,-z,now,--as-needed,--gc-sections -static-libstdc++)
target_link_libraries(kiln_offload PRIVATE kiln_offload_core)

install(TARGETS kiln_offload_helper RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/${helper_folder} COMPONENT kiln)
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  install(TARGETS kiln_offload_helper RUNTIME DESTINATION kilnblas/lib/${helper_folder} COMPONENT wheel EXCLUDE_FROM_ALL)
endif()
