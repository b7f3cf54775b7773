# What `cmake --install` and CPack deliver. The drop-in libraries and the wheel have components of their own.
include(CMakePackageConfigHelpers)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # An archive has no hidden symbols, so Kiln is linked into one object, where all but the interface are local.
  # GCC's unique symbols can become local only by way of being weak.
  set(object ${CMAKE_CURRENT_BINARY_DIR}/kiln.o)
  add_custom_command(OUTPUT ${object} DEPENDS kiln_core VERBATIM
                     COMMAND ${CMAKE_LINKER} -r --force-group-allocation --whole-archive $<TARGET_FILE:kiln_core>
                             -o ${object}
                     COMMAND ${CMAKE_NM} --defined-only --extern-only --format=just-symbols ${object} > defined.txt
                     COMMAND ${CMAKE_OBJCOPY} --weaken-symbols=defined.txt ${object}
                     COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard -G _ZN4kiln* -G _ZNK4kiln*
                             -G _ZT?N4kiln* ${object})
  add_library(kiln_static STATIC ${object})
else()
  add_library(kiln_static STATIC $<TARGET_PROPERTY:kiln_core,SOURCES>)
  add_dependencies(kiln_static kiln_core)
endif()
add_library(Kiln::static ALIAS kiln_static)
set_target_properties(kiln_static PROPERTIES OUTPUT_NAME kiln EXPORT_NAME static LINKER_LANGUAGE CXX)
target_compile_features(kiln_static INTERFACE cxx_std_20)
target_include_directories(kiln_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(kiln_static INTERFACE OpenCL::OpenCL $<LINK_ONLY:Threads::Threads>)

set(component COMPONENT kiln)
set(headers INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Kiln)
install(TARGETS kiln EXPORT KilnTargets ${component} ${headers})
install(TARGETS kiln_static EXPORT KilnStaticTargets ARCHIVE ${component} ${headers})
if(TARGET kiln_command)
  install(TARGETS kiln_command RUNTIME ${component})
endif()
if(KILN_RUNTIME_FOLDER)
  # The C++ runtime's DLLs, which Windows looks for beside kiln.dll.
  file(COPY ${KILN_RUNTIME_FOLDER}/ DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  install(DIRECTORY ${KILN_RUNTIME_FOLDER}/ TYPE BIN ${component})
endif()
if(TARGET kiln_offload)
  install(TARGETS kiln_offload EXPORT KilnTargets LIBRARY ${component})
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/kiln TYPE INCLUDE ${component})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/kiln ${component})
foreach(targets KilnTargets KilnStaticTargets)
  install(EXPORT ${targets} NAMESPACE Kiln:: DESTINATION ${package_folder} ${component})
endforeach()

write_basic_package_version_file(KilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(kiln.pc.in kiln.pc @ONLY)
install(FILES KilnConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/KilnConfigVersion.cmake
        DESTINATION ${package_folder} ${component})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${component})

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
set(CPACK_PACKAGE_NAME kiln)
set(CPACK_STRIP_FILES ON)
if(WIN32)
  # One archive with every component, the drop-in libraries included.
  set(CPACK_GENERATOR ZIP)
  set(CPACK_SYSTEM_NAME windows-x64)
  set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
  set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
  set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
else()
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Kiln developers" CACHE STRING "The maintainer of the .deb")
  set(CPACK_PACKAGE_DESCRIPTION "The C++ library, the kiln command, and offload for programs that use BLAS.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION math)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The dependencies are the distribution's libraries, even where a compiler has brought its own.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, ocl-icd-opencl-dev | opencl-dev")
endif()
include(CPack)
