# What differs between the systems and their linkers.
if(WIN32)
  set(KILN_SYSTEM windows)  # Names the source file in each os folder.
else()
  set(KILN_SYSTEM posix)
endif()
set(KILN_HAS_OFFLOAD OFF)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(KILN_HAS_OFFLOAD ON)
endif()
if(APPLE)
  add_compile_definitions(CL_SILENCE_DEPRECATION)
endif()

# Makes the shared library `target` export only the symbols that match the further arguments, and leave none
# undefined. Hidden visibility alone would still export the standard library's templates.
function(export_only target)
  if(APPLE)
    list(TRANSFORM ARGN PREPEND _)
    list(JOIN ARGN "\n" text)
    set(option -exported_symbols_list,)
  else()
    set(text "{ global: ${ARGN}; local: *; };")
    set(option --no-undefined,--version-script=)
  endif()
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${target}.exports)
  file(CONFIGURE OUTPUT ${file} CONTENT "${text}\n")
  target_link_options(${target} PRIVATE LINKER:${option}${file})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${file})
  if(WIN32)
    set_target_properties(${target} PROPERTIES PREFIX "")
  endif()
endfunction()

# Windows has no C++ runtime for MinGW, so what programs of any compiler use carries its own.
function(carry_runtime target)
  if(WIN32)
    target_link_options(${target} PRIVATE -static)
  endif()
endfunction()

# The compiler's C++ library may be newer than the distribution's.
if(KILN_PORTABLE)
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
endif()

# Installs NAME.lib, with which Microsoft's linker can use the DLL `target`. Further arguments are for install.
function(install_microsoft_import_library target)
  if(NOT WIN32)
    return()
  endif()
  find_program(KILN_LLD_LINK NAMES lld-link-22 lld-link)
  if(NOT KILN_LLD_LINK)
    message(STATUS "There is no lld-link, so ${target}.lib is left out")
    return()
  endif()
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${target})
  target_link_options(${target} PRIVATE LINKER:--output-def,${stem}.def)
  add_custom_command(TARGET ${target} POST_BUILD BYPRODUCTS ${stem}.lib VERBATIM
                     COMMAND ${KILN_LLD_LINK} -machine:x64 -def:${stem}.def -out:${stem}.lib)
  install(FILES ${stem}.lib TYPE LIB ${ARGN})
endfunction()
