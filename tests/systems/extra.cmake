add_dependencies(${test} kiln_command)
add_test(NAME systems_command COMMAND bash ${CMAKE_CURRENT_LIST_DIR}/command.sh ${CMAKE_CROSSCOMPILING_EMULATOR}
                                      $<TARGET_FILE:kiln_command>)
