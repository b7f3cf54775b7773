// Constructs plane rotations and modified ones.
#include <cmath>

#include "kernels/map.hpp"
#include "model/operation.hpp"

namespace kiln {
namespace {

using Operands = std::vector<Operand>;

Value magnitude(const Value& value) { return call("fabs", {value}); }

Value squared(const Number& a) { return a.complex() ? a.re * a.re + a.im * a.im : a.re * a.re; }

Number over(const Number& a, const Value& divisor) {
  return a.map([&](const Value& part) { return part / divisor; });
}

/// A divisor near `size` whose reciprocal is a normal number.
Value safe_scale(Builder& builder, const Value& size) {
  const int exponent = size.base() == Base::f64 ? 1022 : 126;
  return builder.let("scale", min(max(size, Value::real(std::ldexp(1.0, -exponent), size.base())),
                                  Value::real(std::ldexp(1.0, exponent), size.base())));
}

void plane_rotation(Builder& builder, const Operands& operands) {
  const Number a = operands[0].load(0, 0);
  const Number b = operands[1].load(0, 0);
  const Value one = Value::real(1, a.re.base());
  const Value scale = safe_scale(builder, max(largest_part(a), largest_part(b)));
  const Number f = let(builder, "f", over(a, scale));
  const Number g = let(builder, "g", over(b, scale));
  const Value norm = builder.let("norm", call("sqrt", {squared(f) + squared(g)}));
  const auto write = [&](const Number& r, const Value& c, const Number& s) {
    operands[0].store(0, 0, choose(is_zero(b), a, r));
    operands[2].store(0, 0, {choose(is_zero(b), one, c)});
    operands[3].store(0, 0, s.map([&](const Value& part) { return choose(is_zero(b), 0, part); }));
  };
  if (a.complex()) {
    const Number scaled_a = let(builder, "scaled_a", over(a, safe_scale(builder, largest_part(a))));
    const Number phase = let(
        builder, "phase", choose(is_zero(a), Number{one}, over(scaled_a, call("sqrt", {squared(scaled_a)}))));
    return write(phase * Number{norm} * Number{scale}, (f * conj(phase)).re / norm,
                 over(phase * conj(g), norm));
  }
  const Value a_larger = builder.let("a_larger", magnitude(a.re) > magnitude(b.re));
  const Value r = builder.let("r", call("copysign", {norm, choose(a_larger, a.re, b.re)}));
  const Value c = builder.let("cosine", choose(is_zero(a), 0, f.re / r));
  const Value s = builder.let("sine", choose(is_zero(a), one, g.re / r));
  write({choose(is_zero(a), b.re, r * scale)}, c, {s});
  // b becomes one number from which both c and s can be recovered.
  operands[1].store(0, 0, {choose(is_zero(b), 0, choose(a_larger, s, choose(equal(c, 0), one, one / c)))});
}

void modified_rotation(Builder& builder, const Operands& operands) {
  const Value d1 = builder.var("weight1", operands[0].load(0, 0).re);
  const Value d2 = builder.var("weight2", operands[1].load(0, 0).re);
  const Value x1 = builder.var("first", operands[2].load(0, 0).re);
  const Value y1 = operands[3].load(0, 0).re;
  const Operand& param = operands[4];
  const auto real = [&](double value) { return Value::real(value, d1.base()); };
  const Value p1 = builder.let("p1", d1 * x1);
  const Value p2 = builder.let("p2", d2 * y1);
  builder.when(!(d1 < 0) && equal(p2, 0), [&] {
    param.store(0, 0, {real(-2)});
    builder.return_if(Value::truth(true));
  });

  // The entries that a flag implies are kept too, so that rescaling treats every form alike.
  const Value q2 = builder.let("q2", p2 * y1);
  const Value keeps_order = builder.let("keeps_order", magnitude(p1 * x1) > magnitude(q2));
  const Value flag = builder.var("flag", choose(keeps_order, real(0), real(1)));
  const Value h11 = builder.var("h11", choose(keeps_order, real(1), p1 / p2));
  const Value h21 = builder.var("h21", choose(keeps_order, -y1 / x1, real(-1)));
  const Value h12 = builder.var("h12", choose(keeps_order, p2 / p1, real(1)));
  const Value h22 = builder.var("h22", choose(keeps_order, real(1), x1 / y1));
  const Value u = builder.let("u", h11 * h22 - h12 * h21);
  const auto no_rotation = [&] {
    builder.assign(flag, real(-1));
    for (const Value& value : {h11, h21, h12, h22, d1, d2, x1}) builder.assign(value, real(0));
  };
  builder.when(d1 < 0 || choose(keeps_order, !(u > 0), q2 < 0), no_rotation, [&] {
    const Value other = builder.let("other", choose(keeps_order, d2, d1));
    builder.assign(d1, choose(keeps_order, d1, d2) / u);
    builder.assign(d2, other / u);
    builder.assign(x1, choose(keeps_order, x1, y1) * u);
  });

  const auto rescale = [&](const Value& weight, const Values& row) {
    constexpr double gamma = 4096;
    const Value size = magnitude(weight);
    const Value too_small = size <= real(1 / (gamma * gamma));
    builder.loop_while(size > 0 && size < real(INFINITY) && (too_small || size >= real(gamma * gamma)), [&] {
      const Value factor = builder.let("factor", choose(too_small, real(1 / gamma), real(gamma)));
      builder.assign(flag, real(-1));
      builder.assign(weight, weight / (factor * factor));
      for (const Value& value : row) builder.assign(value, value * factor);
    });
  };
  rescale(d1, {x1, h11, h12});
  rescale(d2, {h21, h22});

  operands[0].store(0, 0, {d1});
  operands[1].store(0, 0, {d2});
  operands[2].store(0, 0, {x1});
  param.store(0, 0, {flag});
  builder.when(unequal(flag, 0), [&] {
    param.store(1, 0, {h11});
    param.store(4, 0, {h22});
  });
  builder.when(flag <= 0, [&] {
    param.store(2, 0, {h21});
    param.store(3, 0, {h12});
  });
}

}  // namespace

void generate(Builder& builder, const RotationSpec& spec) {
  builder.start("map_" + std::string(info(spec.operation).name), 1);
  const Operands operands =
      operands_of(builder, spec.operation, spec.forms, builder.let("item", builder.group()));
  (spec.operation == Operation::rotg ? plane_rotation : modified_rotation)(builder, operands);
}

}  // namespace kiln
