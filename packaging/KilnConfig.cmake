include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
include(${CMAKE_CURRENT_LIST_DIR}/KilnTargets.cmake)

# Only the static library needs Kiln's own dependencies.
foreach(kiln_component ${Kiln_FIND_COMPONENTS})
  if(kiln_component STREQUAL "static")
    find_dependency(Threads)
    include(${CMAKE_CURRENT_LIST_DIR}/KilnStaticTargets.cmake)
  elseif(NOT TARGET Kiln::${kiln_component} AND Kiln_FIND_REQUIRED_${kiln_component})
    set(Kiln_FOUND FALSE)
    set(Kiln_NOT_FOUND_MESSAGE "This copy of Kiln has no component ${kiln_component}")
  endif()
endforeach()
