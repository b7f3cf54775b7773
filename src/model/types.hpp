// Facts about element types, and small integer helpers.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string_view>

#include "kiln/types.hpp"

namespace kiln {

constexpr bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }
constexpr bool is_16_bit(Type type) { return type == Type::f16 || type == Type::bf16; }
constexpr bool is_integer(Type type) { return type == Type::u32 || type == Type::i64; }
constexpr int components(Type type) { return is_complex(type) ? 2 : 1; }

constexpr Type real_type(Type type) {
  if (type == Type::c32) return Type::f32;
  return type == Type::c64 ? Type::f64 : type;
}

constexpr bool is_double(Type type) { return real_type(type) == Type::f64; }
constexpr Type arithmetic_type(Type type) { return is_16_bit(type) ? Type::f32 : type; }

constexpr int bytes_of(Type type) {
  constexpr std::array sizes{4, 8, 8, 16, 2, 2, 4, 8};
  return sizes.at(static_cast<std::size_t>(type));
}

/// Enumerators are named by arrays in their order.
template <class Enum, std::size_t count>
constexpr std::optional<Enum> find_name(const std::array<std::string_view, count>& names,
                                        std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

inline constexpr std::array<std::string_view, 8> type_names{"f32", "f64",  "c32", "c64",
                                                            "f16", "bf16", "u32", "i64"};
constexpr std::string_view name_of(Type type) { return type_names.at(static_cast<std::size_t>(type)); }

/// Writes `value` as one element of `type`, and reads one back. Real types ignore the imaginary part.
void encode(Type type, std::complex<double> value, void* element);
std::complex<double> decode(Type type, const void* element);

template <class Integer>
constexpr Integer ceil_div(Integer value, std::type_identity_t<Integer> divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Integer>
constexpr Integer round_up(Integer value, std::type_identity_t<Integer> multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// The least power of two that is at least `value`, within the bounds.
constexpr int power_of_two(Index value, int least, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(std::clamp<Index>(value, least, most))));
}

}  // namespace kiln
