#include "offload/host.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <cstdarg>
#include <cstdio>

#include "blas/call_text.hpp"

// A program's own definitions of these three take their place. These pass on to whichever they hide, so
// that loading Kiln does not change who hears of an error.
extern "C" {

KILN_API int RowMajorStrg = 0;

KILN_API void xerbla_(const char* routine, const int* position, std::size_t length) {
  if (void* hidden = kiln::offload::find_hidden("xerbla_"))
    return reinterpret_cast<decltype(&xerbla_)>(hidden)(routine, position, length);
  std::fprintf(stderr, "kiln: argument %d of %.*s is illegal\n", *position, static_cast<int>(length),
               routine);
}

KILN_API void cblas_xerbla(int position, const char* routine, const char* form, ...) {
  std::array<char, 512> detail{};
  va_list values;
  va_start(values, form);
  std::vsnprintf(detail.data(), detail.size(), form, values);
  va_end(values);
  if (void* hidden = kiln::offload::find_hidden("cblas_xerbla"))
    return reinterpret_cast<decltype(&cblas_xerbla)>(hidden)(position, routine, "%s", detail.data());
  std::fprintf(stderr, "kiln: argument %d of %s is illegal\n%s", position, routine, detail.data());
}
}

namespace kiln::offload {
namespace {

thread_local bool inside_host = false;

Dl_info library_of(const void* address) {
  Dl_info place{};
  dladdr(address, &place);
  return place;
}

/// A library that has the symbol stays open, so that the address stays good.
void* find_in(const char* library, int mode, const char* symbol) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL | mode);
  if (handle == nullptr) return nullptr;
  void* found = dlsym(handle, symbol);
  if (found != nullptr &&
      library_of(found).dli_fbase != library_of(reinterpret_cast<void*>(find_in)).dli_fbase)
    return found;
  dlclose(handle);
  return nullptr;
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> names;
  const auto add = [](dl_phdr_info* library, std::size_t, void* list) {
    if (*library->dlpi_name != '\0') static_cast<decltype(names)*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &names);
  return names;
}

}  // namespace

void* find_hidden(const char* symbol) {
  if (void* next = dlsym(RTLD_NEXT, symbol)) {
    dlopen(library_of(next).dli_fname, RTLD_LAZY | RTLD_NOLOAD);  // Never closed, as in find_in.
    return next;
  }
  for (const std::string& library : loaded_libraries()) {
    if (void* found = find_in(library.c_str(), RTLD_NOLOAD, symbol)) return found;
  }
  return nullptr;
}

std::uint64_t load_count() {
  std::uint64_t count = 0;
  const auto read = [](dl_phdr_info* first, std::size_t, void* into) {
    *static_cast<std::uint64_t*>(into) = first->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &count);
  return count;
}

void* find_in_system_blas(const char* symbol) { return find_in("libblas.so.3", 0, symbol); }

void run_on_host(const Replay& replay, void* function) {
  inside_host = true;
  replay(function);
  inside_host = false;
}

bool is_inside_host() { return inside_host; }

bool is_driver_loaded() {
  // Every driver has this function, and so does the loader that this library is linked to.
  constexpr const char* symbol = "clGetExtensionFunctionAddress";
  const std::vector<std::string> libraries = loaded_libraries();
  return std::any_of(libraries.begin(), libraries.end(), [](const std::string& library) {
    const void* found = find_in(library.c_str(), RTLD_NOLOAD, symbol);
    return found != nullptr && found != dlsym(RTLD_DEFAULT, symbol);
  });
}

void report_illegal(const Entry& entry, int position) {
  if (entry.interface == Interface::cblas) {
    RowMajorStrg = 0;  // The position is already that of the caller's own argument list.
    return cblas_xerbla(position, entry.symbol, "");
  }
  std::string name = fmt::format("{:6}", blas_name(entry.routine, entry.type));
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  xerbla_(name.c_str(), &position, name.size());
}

}  // namespace kiln::offload
