# The command's own objects, which spares compiling CLI11 again.
target_link_libraries(${test} PRIVATE
  "$<FILTER:$<TARGET_OBJECTS:kiln_command>,INCLUDE,/(call_options|call_reader|request)\\.cpp>")
add_dependencies(${test} kiln_command)
