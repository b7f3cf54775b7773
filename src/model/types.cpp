#include "model/types.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace kiln {

Half::Half(float value) {
  const float magnitude = std::fabs(value);
  if (std::isnan(value)) {
    bits = 0x7e00;
  } else if (magnitude >= 65520.0F) {
    bits = 0x7c00;
  } else {
    // A significand that rounds up to 2048 carries into the exponent by itself.
    const int exponent = magnitude < 0x1p-14F ? -14 : std::ilogb(magnitude);
    const auto significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
    bits = static_cast<std::uint16_t>(((exponent + 14) << 10) + significand);
  }
  if (std::signbit(value)) bits |= 0x8000U;
}

Half::operator float() const {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  float magnitude =
      std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024), std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

BFloat16::BFloat16(float value) {
  const auto word = std::bit_cast<std::uint32_t>(value);
  bits = std::isnan(value) ? 0x7fc0 : static_cast<std::uint16_t>((word + 0x7fff + ((word >> 16) & 1)) >> 16);
}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

namespace {

template <class Visitor>
auto with_element(Type type, Visitor visit) {
  switch (type) {
    case Type::f32: return visit(float{});
    case Type::f64: return visit(double{});
    case Type::c32: return visit(std::complex<float>{});
    case Type::c64: return visit(std::complex<double>{});
    case Type::f16: return visit(Half{});
    case Type::bf16: return visit(BFloat16{});
    case Type::u32: return visit(std::uint32_t{});
    case Type::i64: break;
  }
  return visit(std::int64_t{});
}

}  // namespace

void encode(Type type, std::complex<double> value, void* element) {
  with_element(type, [&]<class T>(T typed) {
    if constexpr (is_complex(type_of<T>())) {
      typed = T(value);
    } else {
      typed = T(static_cast<Arithmetic<T>>(value.real()));
    }
    std::memcpy(element, &typed, sizeof typed);
  });
}

std::complex<double> decode(Type type, const void* element) {
  return with_element(type, [&]<class T>(T typed) {
    std::memcpy(static_cast<void*>(&typed), element, sizeof typed);
    if constexpr (is_complex(type_of<T>())) {
      return std::complex<double>(typed);
    } else {
      return std::complex<double>(static_cast<double>(typed));
    }
  });
}

}  // namespace kiln
