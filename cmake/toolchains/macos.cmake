# macOS on Apple silicon by Zig's Clang, with the stand-ins that scripts/cross/configure puts in the build folder.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER ${KILN_ROOT}/bin/cc)
set(CMAKE_CXX_COMPILER ${KILN_ROOT}/bin/c++)
set(CMAKE_AR ${KILN_ROOT}/bin/ar)
set(CMAKE_RANLIB ${KILN_ROOT}/bin/ranlib)
set(CMAKE_INSTALL_NAME_TOOL false)  # Only installing needs it.
include(${CMAKE_CURRENT_LIST_DIR}/root.cmake)
