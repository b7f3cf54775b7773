// Real or complex values, or vectors of them, with the real and imaginary parts apart.
#pragma once

#include "emit/builder.hpp"

namespace kiln {

struct Number {
  Value re;
  Value im{};  // Absent for a real number.

  [[nodiscard]] bool complex() const { return im.exists(); }
  [[nodiscard]] int width() const { return re.width(); }
  [[nodiscard]] const Value& part(int index) const { return index == 0 ? re : im; }

  /// Applies `function` to each part.
  template <class Function>
  [[nodiscard]] Number map(const Function& function) const {
    Number result{function(re)};
    if (complex()) result.im = function(im);
    return result;
  }
};

using Numbers = std::vector<Number>;

/// The scalar that arithmetic on `type` uses.
Base arithmetic_base(Type type);
/// `value` in each of `width` lanes, in the arithmetic of `type`.
Number filled(Type type, double value, int width = 1);

// Operands that are used twice are written twice: `let` anything costly first.
Number operator+(const Number& a, const Number& b);
Number operator-(const Number& a, const Number& b);
Number operator*(const Number& a, const Number& b);
Number operator-(const Number& a);
Number conj(const Number& a);
/// factor * x, where a factor with no imaginary part acts as a real one: 1 * (Inf + 0i) has no NaN.
Number scaled(const Number& factor, const Number& x);
/// a / b, with no overflow or underflow that the quotient does not have.
Number divide(Builder& builder, const Number& a, const Number& b);
Value is_zero(const Number& a);
/// The larger of |re| and |im|.
Value largest_part(const Number& a);

Number choose(const Value& condition, const Number& a, const Number& b);
/// In the arithmetic of `type`.
Number convert(const Number& a, Type type);
Number lanes(const Number& a, int first, int count);
Number join(const Numbers& parts);

Number let(Builder& builder, std::string_view name, const Number& value);
Number var(Builder& builder, std::string_view name, const Number& initial);
/// `count` variables of `width` lanes, which start at zero.
Numbers zeroed_vars(Builder& builder, std::string_view name, Type type, int count, int width = 1);
void assign(Builder& builder, const Number& target, const Number& value);
void add_to(Builder& builder, const Number& target, const Number& value);

}  // namespace kiln
