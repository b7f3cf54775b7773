# Each example checks its own answer, so it is also a test.
foreach(example cholesky conjugate_gradient)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Kiln::kiln)
  add_test(NAME example_${example} COMMAND ${example})
endforeach()
