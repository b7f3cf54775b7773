// BLAS's error handlers. A program's own definitions take their place. These pass on to whichever they hide,
// so that loading Kiln does not change who hears of an error.
#include "offload/program/xerbla.hpp"

#include <fmt/core.h>

#include <cstdarg>
#include <cstdio>

#include "blas/call_text.hpp"
#include "offload/program/routing.hpp"

extern "C" {

KILN_API int RowMajorStrg = 0;

KILN_API void xerbla_(const char* routine, const int* position, std::size_t length) {
  if (void* hidden = kiln::offload::route("xerbla_", __builtin_return_address(0)).function)
    return reinterpret_cast<decltype(&xerbla_)>(hidden)(routine, position, length);
  std::fprintf(stderr, "kiln: argument %d of %.*s is illegal\n", *position, static_cast<int>(length),
               routine);
}

KILN_API void cblas_xerbla(kiln::offload::Word position, const char* routine, const char* form, ...) {
  std::array<char, 512> detail{};
  va_list values;
  va_start(values, form);
  std::vsnprintf(detail.data(), detail.size(), form, values);
  va_end(values);
  if (void* hidden = kiln::offload::route("cblas_xerbla", __builtin_return_address(0)).function)
    return reinterpret_cast<decltype(&cblas_xerbla)>(hidden)(position, routine, "%s", detail.data());
  std::fprintf(stderr, "kiln: argument %d of %s is illegal\n%s", static_cast<int>(position), routine,
               detail.data());
}
}

namespace kiln::offload {

void report_illegal(const Entry& entry, int position) {
  if (entry.function.interface == Interface::cblas) {
    RowMajorStrg = 0;  // The position is already that of the caller's own argument list.
    return cblas_xerbla(position, entry.symbol, "");
  }
  std::string name = fmt::format("{:6}", blas_name(entry.function.routine, entry.function.type));
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  xerbla_(name.c_str(), &position, name.size());
}

}  // namespace kiln::offload
