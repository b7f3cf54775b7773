#include "emit/value.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <stdexcept>

namespace kiln {
namespace {

// C's precedences. Compilers warn about bitwise operators mixed with others, so those get parentheses.
enum Precedence : int { conditional = 1, either, both, bitwise, comparison, additive, multiplicative, unary };

struct Common {
  Base base;
  int width;
};

Common common(const Value& a, const Value& b) {
  const bool mixed = a.base() != b.base() && (is_floating(a.base()) || is_floating(b.base()));
  if ((mixed && !a.constant() && !b.constant()) ||
      (a.width() != b.width() && a.width() > 1 && b.width() > 1)) {
    throw std::logic_error(fmt::format("generator: {} and {} have different types", a.text(), b.text()));
  }
  return {std::max(a.base(), b.base()), std::max(a.width(), b.width())};
}

Value as_base(const Value& value, Base base) {
  if (const auto constant = value.constant(); constant && is_floating(base)) {
    return Value::real(static_cast<double>(*constant), base);
  }
  return convert(value, base);
}

Value binary(const Value& a, std::string_view symbol, const Value& b, int precedence) {
  const auto [base, width] = common(a, b);
  const auto side = [&, base = base](const Value& value, int needed) {
    return (is_floating(base) ? as_base(value, base) : value).operand(precedence == bitwise ? unary : needed);
  };
  return {fmt::format("{} {} {}", side(a, precedence), symbol, side(b, precedence + 1)), base, width,
          precedence};
}

template <class Fold>
Value arithmetic(const Value& a, std::string_view symbol, const Value& b, int precedence, Fold fold) {
  const auto x = a.constant();
  const auto y = b.constant();
  return x && y ? Value(fold(*x, *y)) : binary(a, symbol, b, precedence);
}

template <class Fold>
Value compare(const Value& a, std::string_view symbol, const Value& b, Fold fold) {
  const auto x = a.constant();
  const auto y = b.constant();
  if (x && y) return Value::truth(fold(*x, *y));
  const Value result = binary(a, symbol, b, comparison);
  // Comparing vectors gives a mask of integers as wide as their elements.
  const Base mask = same_size_integer(result.base());
  return {result.text(), result.width() == 1 ? Base::boolean : mask, result.width(), comparison};
}

Value extreme(std::string_view function, const Value& a, const Value& b) {
  const auto [base, width] = common(a, b);
  return call(fmt::format("{}{}", is_floating(base) ? "f" : "", function),
              {splat(as_base(a, base), width), splat(as_base(b, base), width)}, base, width);
}

std::string comma_list(const Values& values) {
  std::string text;
  for (const Value& value : values) text += (text.empty() ? "" : ", ") + value.text();
  return text;
}

}  // namespace

std::string type_name(Base base, int width) {
  constexpr std::array names{"bool", "ushort", "int", "uint", "long", "ulong", "float", "double"};
  const std::string name = names.at(static_cast<std::size_t>(base));
  return width == 1 ? name : name + std::to_string(width);
}

int bytes_of(Base base) {
  constexpr std::array sizes{1, 2, 4, 4, 8, 8, 4, 8};
  return sizes.at(static_cast<std::size_t>(base));
}

Value::Value(Index constant)
    : text_(std::to_string(constant)), precedence_(constant < 0 ? unary : tightest), constant_(constant) {
  if (std::abs(constant) > std::numeric_limits<std::int32_t>::max()) {
    base_ = Base::i64;
    text_ += 'L';
  }
}

Value::Value(std::string text, Base base, int width, int precedence)
    : text_(std::move(text)), base_(base), width_(width), precedence_(precedence) {}

Value Value::real(double constant, Base base) {
  if (!std::isfinite(constant)) {
    const Value special(std::isnan(constant) ? "NAN" : "INFINITY", Base::f32);
    return convert(constant < 0 ? -special : special, base);
  }
  std::string text =
      base == Base::f32 ? fmt::format("{}", static_cast<float>(constant)) : fmt::format("{}", constant);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return {base == Base::f32 ? text + 'f' : text, base, 1, std::signbit(constant) ? unary : tightest};
}

Value Value::truth(bool constant) {
  Value value(constant ? "true" : "false", Base::boolean);
  value.constant_ = constant ? 1 : 0;
  return value;
}

std::string Value::operand(int precedence) const {
  return precedence_ < precedence ? '(' + text_ + ')' : text_;
}

Value operator+(const Value& a, const Value& b) {
  if (a.is(0) || b.is(0)) return a.is(0) ? b : a;
  return arithmetic(a, "+", b, additive, [](Index x, Index y) { return x + y; });
}

Value operator-(const Value& a, const Value& b) {
  return b.is(0) ? a : arithmetic(a, "-", b, additive, [](Index x, Index y) { return x - y; });
}

Value operator*(const Value& a, const Value& b) {
  if (a.is(1) || b.is(1)) return a.is(1) ? b : a;
  if ((a.is(0) && !is_floating(b.base())) || (b.is(0) && !is_floating(a.base()))) return 0;
  return arithmetic(a, "*", b, multiplicative, [](Index x, Index y) { return x * y; });
}

Value operator/(const Value& a, const Value& b) {
  return b.is(1) ? a : arithmetic(a, "/", b, multiplicative, [](Index x, Index y) { return x / y; });
}

Value operator%(const Value& a, const Value& b) {
  return b.is(1) ? 0 : arithmetic(a, "%", b, multiplicative, [](Index x, Index y) { return x % y; });
}

Value operator<<(const Value& a, const Value& b) {
  return b.is(0) ? a : arithmetic(a, "<<", b, bitwise, [](Index x, Index y) { return x << y; });
}

Value operator>>(const Value& a, const Value& b) {
  return b.is(0) ? a : arithmetic(a, ">>", b, bitwise, [](Index x, Index y) { return x >> y; });
}

Value operator&(const Value& a, const Value& b) {
  return arithmetic(a, "&", b, bitwise, [](Index x, Index y) { return x & y; });
}

Value operator|(const Value& a, const Value& b) {
  return b.is(0) ? a : arithmetic(a, "|", b, bitwise, [](Index x, Index y) { return x | y; });
}

Value operator^(const Value& a, const Value& b) {
  return b.is(0) ? a : arithmetic(a, "^", b, bitwise, [](Index x, Index y) { return x ^ y; });
}

Value operator<(const Value& a, const Value& b) {
  return compare(a, "<", b, [](Index x, Index y) { return x < y; });
}

Value operator<=(const Value& a, const Value& b) {
  return compare(a, "<=", b, [](Index x, Index y) { return x <= y; });
}

Value operator>(const Value& a, const Value& b) {
  return compare(a, ">", b, [](Index x, Index y) { return x > y; });
}

Value operator>=(const Value& a, const Value& b) {
  return compare(a, ">=", b, [](Index x, Index y) { return x >= y; });
}

Value equal(const Value& a, const Value& b) {
  return compare(a, "==", b, [](Index x, Index y) { return x == y; });
}

Value unequal(const Value& a, const Value& b) {
  return compare(a, "!=", b, [](Index x, Index y) { return x != y; });
}

Value operator&&(const Value& a, const Value& b) {
  if (a.constant()) return a.is(0) ? a : b;
  if (b.constant()) return b.is(0) ? b : a;
  return {a.operand(both) + " && " + b.operand(both), a.base(), a.width(), both};
}

Value operator||(const Value& a, const Value& b) {
  if (a.constant()) return a.is(0) ? b : a;
  if (b.constant()) return b.is(0) ? a : b;
  return {a.operand(bitwise) + " || " + b.operand(bitwise), a.base(), a.width(), either};
}

Value operator!(const Value& a) {
  return a.constant() ? Value::truth(a.is(0)) : Value('!' + a.operand(unary), a.base(), a.width(), unary);
}

Value operator-(const Value& a) {
  if (const auto constant = a.constant()) return -*constant;
  return {'-' + a.operand(), a.base(), a.width(), unary};
}

Value choose(const Value& condition, const Value& a, const Value& b) {
  if (condition.constant()) return condition.is(0) ? b : a;
  if (a.text() == b.text()) return a;
  const auto [base, narrow] = common(a, b);
  const int width = std::max(narrow, condition.width());
  const auto side = [base = base, width](const Value& value) {
    return splat(is_floating(base) ? as_base(value, base) : value, width).operand(either);
  };
  return {fmt::format("{} ? {} : {}", condition.operand(either), side(a), side(b)), base, width, conditional};
}

Value min(const Value& a, const Value& b) {
  return a.constant() && b.constant() ? choose(a < b, a, b) : extreme("min", a, b);
}

Value max(const Value& a, const Value& b) {
  return a.constant() && b.constant() ? choose(a > b, a, b) : extreme("max", a, b);
}

Value divide_up(const Value& a, const Value& b) { return (a + (b - 1)) / b; }

Value call(std::string_view function, const Values& arguments, Base base, int width) {
  return {fmt::format("{}({})", function, comma_list(arguments)), base, width};
}

Value call(std::string_view function, const Values& arguments) {
  return call(function, arguments, arguments.front().base(), arguments.front().width());
}

Value convert(const Value& value, Base base) {
  if (value.base() == base) return value;
  if (value.width() > 1)
    return call("convert_" + type_name(base, value.width()), {value}, base, value.width());
  return {fmt::format("({}){}", type_name(base), value.operand(unary)), base, 1, unary};
}

Value reinterpret(const Value& value, Base base) {
  if (value.base() == base) return value;
  const int width = value.width() * bytes_of(value.base()) / bytes_of(base);
  return call("as_" + type_name(base, width), {value}, base, width);
}

Value zero(Base base, int width) { return splat(as_base(0, base), width); }

Value splat(const Value& value, int width) {
  if (value.width() >= width) return value;
  return {fmt::format("({})({})", type_name(value.base(), width), value.text()), value.base(), width, unary};
}

Value lanes(const Value& value, int first, int count, int step) {
  if (value.width() == 1 || count == value.width()) return value;
  std::string text = value.operand() + ".s";
  for (int index = 0; index < count; ++index) text += fmt::format("{:x}", first + index * step);
  return {text, value.base(), count};
}

Value join(const Values& parts) {
  if (parts.size() == 1) return parts.front();
  int width = 0;
  for (const Value& part : parts) width += part.width();
  const Base base = parts.front().base();
  return {fmt::format("({})({})", type_name(base, width), comma_list(parts)), base, width, unary};
}

}  // namespace kiln
