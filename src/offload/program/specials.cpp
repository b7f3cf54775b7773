#include "offload/program/specials.hpp"

#include <cstring>
#include <limits>

#include "model/types.hpp"

namespace kiln::offload {
namespace {

template <class Real, class Bits>
Specials scan(std::span<const std::byte> bytes) {
  constexpr auto infinity = std::bit_cast<Bits>(std::numeric_limits<Real>::infinity());
  constexpr auto sign = std::bit_cast<Bits>(-Real{0});
  const auto gather = [&](auto finding) {
    Bits found = 0;
    for (std::size_t index = 0; index < bytes.size() / sizeof(Bits); ++index) {
      Bits bits = 0;
      std::memcpy(&bits, bytes.data() + index * sizeof bits, sizeof bits);
      found |= finding(bits & ~sign);
    }
    return found;
  };
  // Only a full exponent carries into the sign. With no comparison, this pass uses vector instructions.
  if ((gather([](Bits size) { return size + (sign - infinity); }) & sign) == 0) return 0;
  return static_cast<Specials>(gather(
      [](Bits size) { return size < infinity ? Bits{0} : Bits{size == infinity ? has_infinity : has_nan}; }));
}

}  // namespace

Specials specials_in(std::span<const std::byte> elements, Type type) {
  if (is_integer(type)) return 0;
  return is_double(type) ? scan<double, std::uint64_t>(elements) : scan<float, std::uint32_t>(elements);
}

}  // namespace kiln::offload
