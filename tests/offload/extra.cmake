target_link_libraries(${test} PRIVATE kiln_offload_core)
target_compile_definitions(${test} PRIVATE KILN_HELPER_FILE="$<TARGET_FILE:kiln_offload_helper>")
add_dependencies(${test} kiln_offload_helper)
