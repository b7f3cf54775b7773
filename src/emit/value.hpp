// Typed OpenCL C expressions. Integer constants fold, so one formula serves unrolled and rolled code.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/types.hpp"

namespace kiln {

/// In order of rank: a mixed integer expression takes the later one.
enum class Base : std::uint8_t { boolean, u16, i32, u32, i64, u64, f32, f64 };

/// "float4", "ulong" and so on.
std::string type_name(Base base, int width = 1);
int bytes_of(Base base);
inline Base same_size_integer(Base base) { return bytes_of(base) == 8 ? Base::i64 : Base::i32; }
constexpr bool is_floating(Base base) { return base == Base::f32 || base == Base::f64; }

class Value {
 public:
  Value() = default;
  Value(Index constant);
  /// `text` must bind as tightly as a name does, unless a lower precedence is given.
  Value(std::string text, Base base, int width = 1, int precedence = tightest);

  static Value real(double constant, Base base);
  static Value truth(bool constant);

  [[nodiscard]] bool exists() const { return !text_.empty(); }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] Base base() const { return base_; }
  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] std::optional<Index> constant() const { return constant_; }
  [[nodiscard]] bool is(Index constant) const { return constant_ == constant; }
  /// The text, in parentheses if it binds less tightly than `precedence`.
  [[nodiscard]] std::string operand(int precedence = tightest) const;

  static constexpr int tightest = 15;

 private:
  std::string text_;
  Base base_ = Base::i32;
  int width_ = 1;
  int precedence_ = tightest;
  std::optional<Index> constant_;
};

using Values = std::vector<Value>;

// Mixing floating-point types, or vectors of different widths, throws std::logic_error.
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator%(const Value& a, const Value& b);
Value operator<<(const Value& a, const Value& b);
Value operator>>(const Value& a, const Value& b);
Value operator&(const Value& a, const Value& b);
Value operator|(const Value& a, const Value& b);
Value operator^(const Value& a, const Value& b);
Value operator<(const Value& a, const Value& b);
Value operator<=(const Value& a, const Value& b);
Value operator>(const Value& a, const Value& b);
Value operator>=(const Value& a, const Value& b);
Value equal(const Value& a, const Value& b);
Value unequal(const Value& a, const Value& b);
Value operator&&(const Value& a, const Value& b);
Value operator||(const Value& a, const Value& b);
Value operator!(const Value& a);
Value operator-(const Value& a);

/// `condition ? a : b`. With a scalar condition only the chosen side is evaluated.
Value choose(const Value& condition, const Value& a, const Value& b);
Value min(const Value& a, const Value& b);
Value max(const Value& a, const Value& b);
Value divide_up(const Value& a, const Value& b);

Value call(std::string_view function, const Values& arguments, Base base, int width = 1);
/// A function whose result has the type of its first argument.
Value call(std::string_view function, const Values& arguments);
Value convert(const Value& value, Base base);
/// The same bits as another base; the width follows from the sizes.
Value reinterpret(const Value& value, Base base);

Value zero(Base base, int width = 1);
Value splat(const Value& value, int width);
/// `count` lanes from `first`, `step` apart.
Value lanes(const Value& value, int first, int count, int step = 1);
inline Value lane(const Value& value, int index) { return lanes(value, index, 1); }
Value join(const Values& parts);

}  // namespace kiln
