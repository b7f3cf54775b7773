# `kiln run` finds the offload library from its own place, so that an installed copy can move.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(kiln/own_library.cpp PROPERTIES COMPILE_DEFINITIONS KILN_BIN_TO_LIB="${bin_to_lib}")
target_link_libraries(kiln_command PRIVATE kiln_netlib)
add_dependencies(kiln_command kiln_offload)
