// Takes each caller to the BLAS that it would have reached without this library.
//
// The loader binds every reference to `dgemm_` to Kiln's. Where one BLAS is visible to all, Kiln's passes
// calls on to that. But a module that was opened privately, as Python's are, may have brought its own. Kiln
// points such a module's references at a door that leads to that BLAS.
#pragma once

#include <span>
#include <string_view>

namespace kiln::offload {

struct Export {
  const char* symbol;
  /// What a caller of the function `host` should call instead. Null if that is `host` itself.
  void* (*door_to)(void* host) = nullptr;
};

/// Generated, and sorted by symbol.
std::span<const Export> exports();

/// Null if this library has no such function.
const Export* find_export(std::string_view symbol);

struct Route {
  void* function = nullptr;  // Null if the caller has no other BLAS.
  bool is_global = false;    // It is the host's own function, and that of every later caller.
};

/// For a call that came to an exported function, and that returns to `caller`.
Route route(const char* symbol, const void* caller);

}  // namespace kiln::offload
