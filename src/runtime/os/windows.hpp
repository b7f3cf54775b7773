// What the Windows parts of the library and of the tools share.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "runtime/os/os.hpp"

namespace kiln::os {

[[noreturn]] void throw_error(DWORD error = GetLastError());

/// Takes over what CreateFileW returned, and throws its error if that is no file.
File adopt_file(HANDLE handle, const char* mode);

}  // namespace kiln::os
