#include "offload/program/loader.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "offload/program/thread_state.hpp"

namespace kiln::offload {
namespace {

Dl_info library_of(const void* address) {
  Dl_info place{};
  dladdr(address, &place);
  return place;
}

Dl_info own_library() { return library_of(reinterpret_cast<const void*>(own_library)); }

void* without_message(void* found) {
  if (found == nullptr) dlerror();
  return found;
}

// The path in LD_PRELOAD may be relative.
[[gnu::constructor]] void find_own_folder_early() {
  const Traceless traceless;
  own_folder();
}

}  // namespace

bool is_own(const void* address) { return library_of(address).dli_fbase == own_library().dli_fbase; }

const std::string& own_folder() {
  std::error_code ignored;  // It shows when the helper is not found.
  static const auto& folder =
      *new std::string(std::filesystem::canonical(own_library().dli_fname, ignored).parent_path());
  return folder;
}

void* find_global(const char* symbol) { return find_in(RTLD_NEXT, symbol); }

void* find_in(void* library, const char* symbol) {
  void* found = library == nullptr ? nullptr : without_message(dlsym(library, symbol));
  return found == nullptr || is_own(found) ? nullptr : found;
}

void* keep_loaded(const void* function) {
  return without_message(dlopen(library_of(function).dli_fname, RTLD_LAZY | RTLD_NOLOAD));
}

void* find_in_system_blas(const char* symbol) {
  return find_in(without_message(dlopen("libblas.so.3", RTLD_LAZY)), symbol);
}

}  // namespace kiln::offload
