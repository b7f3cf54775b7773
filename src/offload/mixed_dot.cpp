// dsdot and sdsdot, the only standard routines that the table lacks: a dot of floats, summed in double.
#include "offload/entry.hpp"

namespace kiln::offload {
namespace {

constinit Entry dsdot{"dsdot_", Routine::dot, Type::f32, Interface::fortran, true};
constinit Entry sdsdot{"sdsdot_", Routine::dot, Type::f32, Interface::fortran, true};
constinit Entry c_dsdot{"cblas_dsdot", Routine::dot, Type::f32, Interface::cblas, true};
constinit Entry c_sdsdot{"cblas_sdsdot", Routine::dot, Type::f32, Interface::cblas, true};

template <class Integer, class Start>
float dot_from(Entry& entry, Integer n, Start start, Pointer x, Integer x_step, Pointer y, Integer y_step) {
  const auto call = [&](void* function) {
    using Function = float(Integer, Start, Pointer, Integer, Pointer, Integer);
    return reinterpret_cast<Function*>(function)(n, start, x, x_step, y, y_step);
  };
  if (void* host = entry.shortcut) return call(host);
  const std::array addresses{address_of(n), x, address_of(x_step), y, address_of(y_step)};
  double sum = 0;
  std::optional<float> from_host;
  serve(entry, addresses.data(), &sum, [&](void* function) { from_host = call(function); });
  return from_host.value_or(static_cast<float>(sum + *static_cast<const float*>(address_of(start))));
}

}  // namespace

extern "C" {

KILN_API double dsdot_(Pointer n, Pointer x, Pointer x_step, Pointer y, Pointer y_step) {
  return enter<dsdot, double>(true, n, x, x_step, y, y_step);
}
KILN_API double cblas_dsdot(Word n, Pointer x, Word x_step, Pointer y, Word y_step) {
  return enter<c_dsdot, double>(true, n, x, x_step, y, y_step);
}
KILN_API float sdsdot_(Pointer n, Pointer start, Pointer x, Pointer x_step, Pointer y, Pointer y_step) {
  return dot_from(sdsdot, n, start, x, x_step, y, y_step);
}
KILN_API float cblas_sdsdot(Word n, float start, Pointer x, Word x_step, Pointer y, Word y_step) {
  return dot_from(c_sdsdot, n, start, x, x_step, y, y_step);
}
}

}  // namespace kiln::offload
