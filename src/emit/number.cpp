#include "emit/number.hpp"

#include <cfloat>
#include <cmath>

namespace kiln {
namespace {

Value imaginary(const Number& a) { return a.complex() ? a.im : zero(a.re.base(), a.width()); }

}  // namespace

Base arithmetic_base(Type type) {
  if (is_integer(type)) return type == Type::u32 ? Base::u32 : Base::i64;
  return is_double(type) ? Base::f64 : Base::f32;
}

Number filled(Type type, double value, int width) {
  const Base base = arithmetic_base(type);
  Number number{splat(Value::real(value, base), width)};
  if (is_complex(type)) number.im = zero(base, width);
  return number;
}

Number operator+(const Number& a, const Number& b) {
  if (a.complex() && b.complex()) return {a.re + b.re, a.im + b.im};
  return {a.re + b.re, a.complex() ? a.im : b.im};
}

Number operator-(const Number& a, const Number& b) {
  if (!b.complex()) return {a.re - b.re, a.im};
  return {a.re - b.re, a.complex() ? a.im - b.im : -b.im};
}

Number operator*(const Number& a, const Number& b) {
  if (!a.complex()) return b.map([&](const Value& part) { return a.re * part; });
  if (!b.complex()) return b * a;
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

Number operator-(const Number& a) {
  return a.map([](const Value& part) { return -part; });
}

Number conj(const Number& a) { return a.complex() ? Number{a.re, -a.im} : a; }

Number scaled(const Number& factor, const Number& x) {
  if (!factor.complex()) return factor * x;
  return choose(equal(factor.im, 0), Number{factor.re} * x, factor * x);
}

Number divide(Builder& builder, const Number& a, const Number& b) {
  if (!b.complex()) return a.map([&](const Value& part) { return part / b.re; });
  // Smith's method: divide through by the larger part of b.
  const Value real_larger = builder.let("real_larger", call("fabs", {b.re}) >= call("fabs", {b.im}));
  const Value large = builder.let("large", choose(real_larger, b.re, b.im));
  const Value small = builder.let("small", choose(real_larger, b.im, b.re));
  const Value ratio = builder.let("ratio", small / large);
  // This power of two keeps subnormals out of the denominator, and lets the numerators overflow only if the
  // quotient does.
  const auto power = [&](int exponent) { return Value::real(std::ldexp(1.0, exponent), large.base()); };
  const int digits = large.base() == Base::f64 ? DBL_MANT_DIG : FLT_MANT_DIG;
  const Value size = builder.let("size", call("fabs", {large}));
  const Value unit = builder.let("unit", choose(size >= power(-2) && unequal(small, 0), power(-1),
                                                choose(size < power(-digits - 2), power(digits), power(0))));
  const Value re_weight = builder.let("re_weight", choose(real_larger, unit, ratio * unit));
  const Value im_weight = builder.let("im_weight", choose(real_larger, ratio * unit, unit));
  const Value scale = builder.let("scale", large * unit + small * unit * ratio);
  const Value a_im = imaginary(a);
  return {(a.re * re_weight + a_im * im_weight) / scale, (a_im * re_weight - a.re * im_weight) / scale};
}

Value is_zero(const Number& a) { return a.complex() ? equal(a.re, 0) && equal(a.im, 0) : equal(a.re, 0); }

Value largest_part(const Number& a) {
  return a.complex() ? max(call("fabs", {a.re}), call("fabs", {a.im})) : call("fabs", {a.re});
}

Number choose(const Value& condition, const Number& a, const Number& b) {
  Number chosen{choose(condition, a.re, b.re)};
  if (a.complex() || b.complex()) chosen.im = choose(condition, imaginary(a), imaginary(b));
  return chosen;
}

Number convert(const Number& a, Type type) {
  return a.map([&](const Value& part) { return convert(part, arithmetic_base(type)); });
}

Number lanes(const Number& a, int first, int count) {
  return a.map([&](const Value& part) { return lanes(part, first, count); });
}

Number join(const Numbers& parts) {
  Values re;
  Values im;
  for (const Number& part : parts) {
    re.push_back(part.re);
    if (part.complex()) im.push_back(part.im);
  }
  return {join(re), im.empty() ? Value() : join(im)};
}

Number let(Builder& builder, std::string_view name, const Number& value) {
  if (!value.complex()) return {builder.let(name, value.re)};
  return {builder.let(std::string(name) + "_re", value.re), builder.let(std::string(name) + "_im", value.im)};
}

Number var(Builder& builder, std::string_view name, const Number& initial) {
  if (!initial.complex()) return {builder.var(name, initial.re)};
  return {builder.var(std::string(name) + "_re", initial.re),
          builder.var(std::string(name) + "_im", initial.im)};
}

Numbers zeroed_vars(Builder& builder, std::string_view name, Type type, int count, int width) {
  Numbers numbers;
  for (int index = 0; index < count; ++index) numbers.push_back(var(builder, name, filled(type, 0, width)));
  return numbers;
}

void assign(Builder& builder, const Number& target, const Number& value) {
  // The new imaginary part may depend on the old real one.
  const Value im = target.complex() ? builder.let("im", imaginary(value)) : Value();
  builder.assign(target.re, value.re);
  if (target.complex()) builder.assign(target.im, im);
}

void add_to(Builder& builder, const Number& target, const Number& value) {
  builder.add_to(target.re, value.re);
  if (value.complex()) builder.add_to(target.im, value.im);
}

}  // namespace kiln
