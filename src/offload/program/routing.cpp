#include "offload/program/routing.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "kiln/types.hpp"
#include "offload/program/imports.hpp"
#include "offload/program/loader.hpp"
#include "offload/program/thread_state.hpp"

namespace kiln::offload {
namespace {

thread_local bool is_routing = false;

/// Looks where the loader looks for the modules that one dlopen brought in.
class PrivateScope {
 public:
  /// This also waits for another thread to finish loading the library, and keeps it loaded meanwhile.
  explicit PrivateScope(const std::string& path) : library_(dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    if (library_ == nullptr) dlerror();
  }
  PrivateScope(const PrivateScope&) = delete;
  PrivateScope& operator=(const PrivateScope&) = delete;
  ~PrivateScope() {
    if (library_ != nullptr) dlclose(library_);
  }

  [[nodiscard]] void* find(const char* symbol, const std::vector<std::string>& needed = {}) const {
    if (void* found = find_in(library_, symbol)) return found;
    if (library_ == nullptr || dlsym(library_, symbol) == nullptr) {
      dlerror();
      return nullptr;
    }
    // The library is linked to Kiln, and perhaps to a BLAS after it.
    for (const std::string& name : needed) {
      if (void* found = PrivateScope(name).find(symbol)) return found;
    }
    return nullptr;
  }

 private:
  void* library_;
};

/// Redirects the references that the loader has bound to Kiln since the last time. Returns what it settled.
std::vector<Unsettled> settle_references() {
  std::vector<Unsettled> settled;
  for (const Opening& opening : unsettled_references()) {
    std::optional<PrivateScope> scope;
    std::vector<Unsettled> references = opening.references;
    for (Unsettled& reference : references) {
      const Export& wanted = *reference.wanted;
      if (opening.root.empty() || find_global(wanted.symbol) != nullptr) continue;
      if (!scope) scope.emplace(opening.root);
      void* host = scope->find(wanted.symbol, opening.needed);
      reference.target = host != nullptr && wanted.door_to != nullptr ? wanted.door_to(host) : host;
    }
    settle(references);
    settled.append_range(references);
  }
  return settled;
}

std::vector<Unsettled> try_to_settle() {
  // Settling opens libraries, and so may an allocator.
  if (std::exchange(is_routing, true)) return {};
  const Traceless traceless;
  std::vector<Unsettled> settled;
  try {
    settled = settle_references();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the next call tries again.
  }
  is_routing = false;
  return settled;
}

}  // namespace

const Export* find_export(std::string_view symbol) {
  const auto name = [](const Export& one) { return std::string_view(one.symbol); };
  const auto found = std::ranges::lower_bound(exports(), symbol, {}, name);
  return found != exports().end() && found->symbol == symbol ? &*found : nullptr;
}

Route route(const char* symbol, const void* caller) {
  const Export* wanted = find_export(symbol);
  const bool any_new = std::ranges::contains(try_to_settle(), wanted, &Unsettled::wanted);
  const auto [callers, latest] = targets_of(*wanted, caller);
  // A jump at a function's end leaves no return address in its module, but only a new reference leads here.
  void* known = callers ? *callers : any_new ? latest : nullptr;
  if (known != nullptr) return {known};
  if (void* global = find_global(symbol)) return {global, true};
  return {callers ? nullptr : latest};
}

}  // namespace kiln::offload

// With the references of earlier libraries settled first, all new ones look in the same scope, and a BLAS
// that is made global later does not capture them.
extern "C" KILN_API void* dlopen(const char* path, int mode) noexcept {
  using Open = void* (*)(const char*, int) noexcept;
  static constinit std::atomic<Open> next = nullptr;
  if (next == nullptr) next = reinterpret_cast<Open>(dlsym(RTLD_NEXT, "dlopen"));
  // Where the C library comes before this one, only a handle leads here.
  if (next == nullptr) next = reinterpret_cast<Open>(dlsym(RTLD_DEFAULT, "dlopen"));
  kiln::offload::try_to_settle();
  const Open open = next;
  // By the return address, the loader knows whose search path to use.
  [[clang::musttail]] return open(path, mode);
}
