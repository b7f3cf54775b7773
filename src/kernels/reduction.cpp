#include "kernels/reduction.hpp"

#include <cfloat>
#include <cmath>
#include <limits>

namespace kiln {
namespace {

/// Blue's method: squares are summed in three ranges, each scaled so that 2^50 of them can neither overflow
/// nor lose digits to underflow. All are powers of two.
struct SquareRanges {
  Value small_below, big_above, small_scale, big_scale, small_unscale, big_unscale;
  Value scalable_below;  // A medium sum this small can join the small ones.

  explicit SquareRanges(Base base) {
    const auto power = [&](int single, int twice) {
      return Value::real(std::ldexp(1.0, base == Base::f64 ? twice : single), base);
    };
    small_below = power(-63, -511);
    big_above = power(38, 480);
    small_scale = power(100, 600);
    small_unscale = power(-100, -600);
    big_scale = power(-90, -600);
    big_unscale = power(90, 600);
    scalable_below = power(-74, -200);
  }
};

Value magnitude(const Number& x) {
  return x.complex() ? call("fabs", {x.re}) + call("fabs", {x.im}) : call("fabs", {x.re});
}

Value largest_real(Base base) { return Value::real(base == Base::f64 ? DBL_MAX : FLT_MAX, base); }

/// Maps the numbers from zero up to those from the lowest up, and back.
Value from_other_end(const Value& number) {
  const Base bits = number.base() == Base::f64 ? Base::u64 : Base::u32;
  return reinterpret(reinterpret(-largest_real(number.base()), bits) - reinterpret(number, bits),
                     number.base());
}

/// A number that orders complex elements as |re| + |im| would if it never overflowed. Sums are halved from 1
/// up. Halving a subnormal would round it, so lower sums move to the negative numbers instead.
Value magnitude_key(Builder& builder, const Number& x) {
  const Value half = Value::real(0.5, x.re.base());
  const Value sum = builder.let("magnitude", magnitude(x));
  return choose(sum < 1, from_other_end(sum), call("fabs", {x.re}) * half + call("fabs", {x.im}) * half);
}

/// The magnitude that has this key. NaN if it is not finite.
Value magnitude_with_key(Builder& builder, const Value& key) {
  const Value sum = builder.let("best_magnitude", choose(key < 0, from_other_end(key), key + key));
  return choose(sum > largest_real(key.base()), Value::real(NAN, key.base()), sum);
}

/// NaN comes first, then the larger key.
Value outranks(const Value& a, const Value& b) { return !(a <= b) && equal(b, b); }

}  // namespace

Reduction::Reduction(Builder& builder, const ReduceSpec& spec)
    : builder_(builder), spec_(spec), base_(arithmetic_base(spec.x.type)) {}

State Reduction::start(int width, Base position) const {
  if (searches()) {
    return {builder_.var("best", splat(Value::real(-std::numeric_limits<double>::infinity(), base_), width)),
            builder_.var("position", zero(position, width))};
  }
  const int sums = spec_.operation == Operation::nrm2 ? 3 : components(spec_.result.type);
  State state;
  for (int index = 0; index < sums; ++index) state.push_back(builder_.var("sum", zero(base_, width)));
  return state;
}

void Reduction::absorb(const State& state, const Number& x, const Number& y, const Value& position) const {
  if (searches()) {
    const Value key = builder_.let("key", key_of(x));
    return keep_if(outranks(key, state[0]), state, {key, convert(position, state[1].base())});
  }
  if (spec_.operation == Operation::nrm2) {
    for (int part = 0; part < components(spec_.x.type); ++part) add_square(state, x.part(part));
    return;
  }
  const Number term = spec_.operation == Operation::dot   ? x * y
                      : spec_.operation == Operation::sum ? x
                                                          : Number{magnitude(x)};
  for (std::size_t part = 0; part < state.size(); ++part)
    builder_.add_to(state[part], term.part(static_cast<int>(part)));
}

void Reduction::merge(const State& state, const State& other) const {
  if (searches()) {
    return keep_if(outranks(other[0], state[0]) || (!outranks(state[0], other[0]) && other[1] < state[1]),
                   state, other);
  }
  for (std::size_t part = 0; part < state.size(); ++part) builder_.add_to(state[part], other[part]);
}

State Reduction::fold(State state, const Array& source) const {
  if (searches() && state[0].width() > 1) {
    Values steps;
    for (int step = 0; step < state[0].width(); ++step)
      steps.push_back(convert(source.element_in(step, state[0].width()), state[1].base()));
    builder_.add_to(state[1], join(steps));
  }
  for (int half = state[0].width() / 2; half > 0; half /= 2) {
    State high;
    for (Value& part : state) {
      high.push_back(lanes(part, half, half));
      part = builder_.var("folded", lanes(part, 0, half));
    }
    merge(state, high);
  }
  return state;
}

void Reduction::merge_group(const State& state) {
  const int size = builder_.group_size();
  if (size == 1) return;
  for (std::size_t part = shared_.size(); part < state.size(); ++part) {
    shared_.push_back(builder_.array("shared", Space::local, state[part].base(), size));
  }
  // Few wide rounds: a barrier costs more than the merges between two of them.
  constexpr int fan_in = 8;
  const Value item = builder_.let("member", builder_.item());
  for (int active = size; active > 1;) {
    const int next = ceil_div(active, fan_in);
    builder_.when(item >= next && item < active, [&] {
      for (std::size_t part = 0; part < state.size(); ++part)
        builder_.assign(shared_[part][item], state[part]);
    });
    builder_.barrier();
    builder_.when(item < next, [&] {
      builder_.loop("offset", next, active, next, [&](const Value& offset) {
        State other;
        builder_.when(active % next == 0 ? Value::truth(true) : item + offset < active, [&] {
          for (const Pointer& array : shared_) other.push_back(builder_.let("other", array[item + offset]));
          merge(state, other);
        });
      });
    });
    active = next;
  }
}

Number Reduction::result(const State& state) const {
  if (searches()) {
    return {convert(state[1] + builder_.integer("index_base", 2), arithmetic_base(spec_.result.type))};
  }
  if (spec_.operation != Operation::nrm2) return {state[0], state.size() == 2 ? state[1] : Value()};
  const SquareRanges ranges(base_);
  const Value& medium = state[0];
  const Value& small = state[1];
  const Value& big = state[2];
  const auto root = [&](const Value& sum, const Value& other, const Value& scale) {
    return call("sqrt", {sum + other * scale * scale});
  };
  return {choose(
      big > 0, root(big, medium, ranges.big_scale) * ranges.big_unscale,
      choose(medium < ranges.scalable_below, root(small, medium, ranges.small_scale) * ranges.small_unscale,
             root(medium, small, ranges.small_unscale)))};
}

Value Reduction::key_of(const Number& x) const {
  const bool is_signed =
      !x.complex() && (spec_.operation == Operation::max || spec_.operation == Operation::min);
  const Value size = is_signed ? x.re : x.complex() ? magnitude_key(builder_, x) : magnitude(x);
  return ranked(size);
}

Value Reduction::ranked(const Value& size) const {
  return spec_.operation == Operation::amin || spec_.operation == Operation::min ? -size : size;
}

void Reduction::keep_if(const Value& condition, const State& state, const State& other) const {
  const Value better = builder_.let("better", condition);
  for (std::size_t part = 0; part < state.size(); ++part) {
    builder_.assign(state[part], choose(better, other[part], state[part]));
  }
}

void Reduction::add_square(const State& state, const Value& x) const {
  if (spec_.x.type == Type::f16) return builder_.add_to(state[0], x * x);
  const SquareRanges ranges(base_);
  const Value size = builder_.let("size", call("fabs", {x}));
  const Value is_small = builder_.let("is_small", size < ranges.small_below);
  const Value is_big = builder_.let("is_big", size > ranges.big_above);
  const Values terms{choose(is_small || is_big, 0, size), choose(is_small, size, 0) * ranges.small_scale,
                     choose(is_big, size, 0) * ranges.big_scale};
  for (std::size_t range = 0; range < terms.size(); ++range) {
    const Value term = builder_.let("term", terms[range]);
    builder_.add_to(state[range], term * term);
  }
}

Value Reduction::improves(const State& state, const Number& x) const {
  const Value so_far = builder_.let("so_far", splat(state[0], x.width()));
  if (!x.complex()) return outranks(builder_.let("key", key_of(x)), so_far);
  // Magnitudes are quicker than keys, and differ only once they overflow.
  const Value bar = ranked(magnitude_with_key(builder_, builder_.let("best_key", ranked(state[0]))));
  return !(ranked(magnitude(x)) <= splat(bar, x.width())) && equal(so_far, so_far);
}

Value Reduction::is_medium(const Value& squares) const {
  const SquareRanges ranges(base_);
  return squares >= ranges.scalable_below && squares <= ranges.big_above * ranges.big_above;
}

}  // namespace kiln
