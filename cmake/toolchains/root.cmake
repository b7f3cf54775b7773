# Headers, libraries and packages come from KILN_ROOT alone, and programs from this machine.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KILN_ROOT)
set(CMAKE_FIND_ROOT_PATH ${KILN_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
