// The references of all loaded modules to this library's functions. Safe to use from any thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "offload/program/routing.hpp"

namespace kiln::offload {

/// A reference that the loader has bound to this library.
struct Unsettled {
  const Export* wanted;
  void** word;
  void* target = nullptr;  // Where it should lead instead.
};

/// Those of one module, and the library whose dlopen loaded that module.
struct Opening {
  std::string root;  // Empty for the main program.
  std::vector<std::string> needed;
  std::vector<Unsettled> references;
};

std::vector<Opening> unsettled_references();

/// Redirects those that have a target. None of them is unsettled again.
void settle(std::span<const Unsettled> references);

struct Targets {
  std::optional<void*> callers;  // Empty unless the caller's module has a settled reference.
  void* latest = nullptr;        // Of the reference that was settled last.
};

Targets targets_of(const Export& wanted, const void* caller);

}  // namespace kiln::offload
