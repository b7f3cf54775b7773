target_link_libraries(${test} PRIVATE kiln_offload_core)
