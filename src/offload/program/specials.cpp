#include "offload/program/specials.hpp"

#include <cstring>
#include <limits>

#include "model/types.hpp"

namespace kiln::offload {
namespace {

template <class Bits, bool copies, class Finding>
Bits join(std::span<const std::byte> elements, std::byte* __restrict copy, Finding finding) {
  const std::byte* __restrict first = elements.data();
  Bits found = 0;
  for (std::size_t index = 0; index < elements.size() / sizeof(Bits); ++index) {
    Bits bits = 0;
    std::memcpy(&bits, first + index * sizeof bits, sizeof bits);
    if constexpr (copies) std::memcpy(copy + index * sizeof bits, &bits, sizeof bits);
    found |= finding(bits);
  }
  return found;
}

template <class Real, class Bits, bool copies>
Specials scan_reals(std::span<const std::byte> elements, std::byte* copy) {
  static constexpr auto infinity = std::bit_cast<Bits>(std::numeric_limits<Real>::infinity());
  static constexpr auto sign = std::bit_cast<Bits>(-Real{0});
  // Only a full exponent carries into the sign. With no comparison, this pass uses vector instructions.
  const auto carry = [](Bits bits) { return (bits & ~sign) + (sign - infinity); };
  if ((join<Bits, copies>(elements, copy, carry) & sign) == 0) return 0;
  const auto kind = [](Bits bits) {
    const Bits size = bits & ~sign;
    return size < infinity ? Bits{0} : Bits{size == infinity ? has_infinity : has_nan};
  };
  return static_cast<Specials>(join<Bits, false>(elements, nullptr, kind));
}

template <bool copies>
Specials scan(std::span<const std::byte> elements, std::byte* copy, Type type) {
  const Specials found = is_double(type) ? scan_reals<double, std::uint64_t, copies>(elements, copy)
                                         : scan_reals<float, std::uint32_t, copies>(elements, copy);
  return is_integer(type) ? 0 : found;
}

}  // namespace

Specials specials_in(std::span<const std::byte> elements, Type type) {
  return scan<false>(elements, nullptr, type);
}

Specials copy_finding_specials(std::span<const std::byte> elements, std::byte* copy, Type type) {
  return scan<true>(elements, copy, type);
}

}  // namespace kiln::offload
