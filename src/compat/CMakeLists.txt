# libclBLAS and libclblast. Each holds all of Kiln, so that swapping one file is enough.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# Generated while configuring, so that linters and editors find the headers before anything is built.
set(generated ${PROJECT_BINARY_DIR}/compat)
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS generator/*.py clblas*/*.in clblas*/*.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
execute_process(COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py ${generated}
                COMMAND_ERROR_IS_FATAL ANY)

# The export lists, not the headers, say what is visible.
set(CMAKE_CXX_VISIBILITY_PRESET default)

add_library(kiln_compat OBJECT common/status.cpp)
target_include_directories(kiln_compat PUBLIC . PRIVATE ${generated}/clblas/include)
target_link_libraries(kiln_compat PUBLIC kiln_core)

# `folder` also names the install component, which a plain install leaves out. Further arguments match the exports.
function(add_replacement folder target package version)
  file(GLOB headers CONFIGURE_DEPENDS ${folder}/include/*.h)
  foreach(header ${headers})
    configure_file(${header} ${generated}/${folder}/include COPYONLY)
  endforeach()

  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(entry_points ${generated}/${folder}/entry_points.cpp)
  set_source_files_properties(${entry_points} PROPERTIES COMPILE_OPTIONS "-Wno-unused-parameter;-O1")
  add_library(${target} SHARED ${sources} ${entry_points})
  string(REGEX MATCH "^[0-9]+" major ${version})
  set_target_properties(${target} PROPERTIES VERSION ${version} SOVERSION ${major})
  export_only(${target} ${ARGN})
  carry_runtime(${target})
  if(NOT WIN32 AND NOT APPLE)
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  endif()
  target_link_libraries(${target} PUBLIC OpenCL::OpenCL PRIVATE kiln_compat)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${generated}/${folder}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

  set(component COMPONENT ${folder} EXCLUDE_FROM_ALL)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/${package})
  string(TOUPPER ${package} variable_prefix)
  file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_package_config_file(packaging/Config.cmake.in ${package}Config.cmake
                                INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
  write_basic_package_version_file(${package}ConfigVersion.cmake VERSION ${version}
                                   COMPATIBILITY SameMajorVersion)
  configure_file(packaging/library.pc.in ${target}.pc @ONLY)
  install(TARGETS ${target} EXPORT ${package}Targets ${component})
  install_microsoft_import_library(${target} ${component})
  install(EXPORT ${package}Targets DESTINATION ${package_folder} ${component})
  install(DIRECTORY ${generated}/${folder}/include/ TYPE INCLUDE ${component})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${package}Config.cmake
                ${CMAKE_CURRENT_BINARY_DIR}/${package}ConfigVersion.cmake
          DESTINATION ${package_folder} ${component})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${component})
endfunction()

add_replacement(clblas clBLAS clBLAS 2.12.0 clblas*)
add_replacement(clblast clblast CLBlast 1.7.0 CLBlast* _ZN7clblast*)
