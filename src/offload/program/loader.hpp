// Questions for the dynamic loader. None finds a function of this library, or leaves a message for dlerror.
#pragma once

#include <string>

namespace kiln::offload {

bool is_own(const void* address);

/// Where this library's file really is, whatever links led to it and wherever the program has moved since.
const std::string& own_folder();

/// The definition that this library hides from every caller, or null.
void* find_global(const char* symbol);

/// The definition in a library's handle, or in what that library needs, or null.
void* find_in(void* library, const char* symbol);

/// The handle of the function's library, which stays loaded from now on.
void* keep_loaded(const void* function);

/// For a program that has no BLAS but this library: the system's, or null.
void* find_in_system_blas(const char* symbol);

}  // namespace kiln::offload
