#include "kernels/matmul/guard.hpp"

namespace kiln::matmul {
namespace {

constexpr int exponent_bias = 127;
constexpr int fraction_bits = 23;
// Exponents within this of zero need no report, so ordinary data costs no atomic operations.
constexpr int quiet_exponent = 30;
// How far the two factors together may stray above it, so that no sum of 2^31 products overflows, and below
// it, so that the last bit of every term is a normal float. Inf, NaN and subnormals exceed these alone.
constexpr int most_above = 32;
constexpr int most_below = 36;

Pointer guard_words(Builder& builder, bool writable) {
  const Pointer buffer =
      builder.buffer({Binding::Source::buffer, view_guard, Base::i32, 1, "guard_buffer"}, writable);
  return builder.advance(
      "guard", buffer,
      builder.parameter({Binding::Source::offset, view_guard, Base::i64, 1, "guard_offset"}));
}

}  // namespace

RangeWatch::RangeWatch(Builder& builder)
    : builder_(builder),
      largest_(builder.var("largest", Value("0u", Base::u32))),
      smallest_(builder.var("smallest", Value("UINT_MAX", Base::u32))) {}

void RangeWatch::see(const Value& floats) const {
  for (int index = 0; index < floats.width(); ++index) {
    const Value magnitude =
        builder_.let("magnitude", reinterpret(lane(floats, index), Base::u32) & 0x7fffffff);
    builder_.assign(largest_, max(largest_, magnitude));
    // Zero wraps round to the largest value, and so never counts as small.
    builder_.assign(smallest_, min(smallest_, magnitude - 1));
  }
}

void RangeWatch::report(ViewSlot factor) const {
  const Pointer words =
      builder_.advance("words", guard_words(builder_, true), factor * guard_words_per_factor);
  const auto exponent = [](const Value& magnitude) {
    return convert(magnitude >> fraction_bits, Base::i32) - exponent_bias;
  };
  const Values strays{exponent(largest_) - quiet_exponent, -exponent(smallest_) - quiet_exponent};
  for (int word = 0; word < guard_words_per_factor; ++word) {
    const Value stray = builder_.let("stray", strays[word]);
    builder_.when(stray > 0, [&] { builder_.run(call("atomic_max", {words.at(word), stray})); });
  }
}

void clear_guard(Builder& builder) {
  const Pointer words = guard_words(builder, true);
  for (int word = 0; word < 2 * guard_words_per_factor; ++word) builder.assign(words[word], 0);
}

void obey_guard(Builder& builder, Guard guard) {
  if (guard == Guard::none) return;
  const Pointer words = guard_words(builder, false);
  const Value b = builder.integer("b_guard", integer_b_guard);
  const Value safe =
      builder.let("safe", words[0] + words[b] <= most_above && words[1] + words[b + 1] <= most_below);
  builder.return_if(guard == Guard::if_safe ? !safe : safe);
}

}  // namespace kiln::matmul
