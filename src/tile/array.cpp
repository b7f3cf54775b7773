#include "tile/array.hpp"

#include <fmt/core.h>

#include "model/form.hpp"

namespace kiln {
namespace {

constexpr int widest_vector = 16;

std::string suffix(int count) { return count == 1 ? "" : std::to_string(count); }

Value unsigned_constant(Index value) { return {std::to_string(value) + 'u', Base::u32}; }

Value bfloat16_bits(const Value& value) {
  const Value bits = reinterpret(value, Base::u32);
  return (bits + unsigned_constant(0x7fff) + ((bits >> 16) & unsigned_constant(1))) >> 16;
}

Value to_bfloat16(Builder& builder, const Value& value) {
  if (!builder.needs_any(feature_mma_16 | feature_hopper))
    return convert(choose(equal(value, value), bfloat16_bits(value), unsigned_constant(0x7fc0)), Base::u16);
  Values pairs;
  for (int first = 0; first < value.width(); first += 2) {
    pairs.push_back(builder.declare("pair", Base::u32));
    builder.ptx({.text = "cvt.rn.bf16x2.f32 %0, %1, %2;",
                 .written = {pairs.back()},
                 .read = {lane(value, std::min(first + 1, value.width() - 1)), lane(value, first)},
                 .touches_memory = false});
  }
  return value.width() == 1 ? convert(pairs[0], Base::u16) : reinterpret(join(pairs), Base::u16);
}

}  // namespace

Base storage_base(Type type) { return is_16_bit(type) ? Base::u16 : arithmetic_base(type); }

Value round_to_bfloat16(const Value& value) { return reinterpret(bfloat16_bits(value) << 16, Base::f32); }

Array Array::allocate(Builder& builder, std::string_view name, Space space, Type type, Index count,
                      int alignment) {
  return {builder, builder.array(name, space, storage_base(type), count * components(type), alignment), type};
}

Array Array::advanced(std::string_view name, const Value& index) const {
  return {*builder_, builder_->advance(name, pointer_, index * components(type_)), type_};
}

// PoCL's vload and vstore move scalars, which its compiler often fails to join again.
Value Array::loose_vector(const Value& first, int count) const {
  const std::string type = type_name(pointer_.base, count);
  builder_->define(
      fmt::format("typedef struct __attribute__((packed)) {{ {0} lanes; }} loose_{0};\n\n", type));
  return {fmt::format("({})->lanes", pointer_.at(first, "loose_" + type).text()), pointer_.base, count};
}

Value Array::load_bits(const Value& first, int count, bool aligned) const {
  if (count == 1) return pointer_[first];
  if (builder_->targets_cpu()) return loose_vector(first, count);
  if (!aligned) return call("vload" + suffix(count), {0, pointer_.at(first)}, pointer_.base, count);
  if (count * bytes_of(pointer_.base) > 16)
    return join({load_bits(first, count / 2, true), load_bits(first + count / 2, count / 2, true)});
  return {'*' + pointer_.at(first, type_name(pointer_.base, count)).text(), pointer_.base, count, 0};
}

Value Array::widened(const Value& raw) const {
  if (type_ == Type::f16) {
    const Pointer bits{'&' + builder_->var("bits", raw).text(), Base::u16, Space::registers};
    return call("vload_half" + suffix(raw.width()), {0, bits.at(0, "half")}, Base::f32, raw.width());
  }
  return type_ == Type::bf16 ? reinterpret(convert(raw, Base::u32) << 16, Base::f32) : raw;
}

Value Array::load_scalars(const Value& first, int count, bool aligned) const {
  // Compilers split vload_half into scalar loads, so aligned runs are fetched whole and converted in
  // registers.
  if (type_ == Type::f16 && (!aligned || count == 1 || count > 8))
    return call("vload_half" + suffix(count), {0, pointer_.at(first, "half")}, Base::f32, count);
  return widened(load_bits(first, count, aligned));
}

// A shuffle that stays within 16 bytes is one quick instruction, so the two halves of a run take turns.
int Array::together(int run) const {
  const int piece = widest_run(type_);
  return is_complex(type_) && builder_->may_reorder_lanes() && run > 2 * piece ? piece : run;
}

bool Array::shuffles(int run) const { return run >= 4 && builder_->targets_cpu(); }

int Array::element_in(int lane, int run) const {
  const int piece = together(run);
  return lane / piece % 2 * (run / 2) + lane / (2 * piece) * piece + lane % piece;
}

Number Array::load(const Value& index, int run, bool aligned) const {
  if (!is_complex(type_)) return {builder_->let("loaded", load_scalars(index, run, aligned))};
  // A CPU broadcasts a scalar for nothing as it loads it, but pays to take it out of a pair.
  if (run == 1 && builder_->targets_cpu()) {
    return {builder_->let("loaded", pointer_[index * 2]), builder_->let("loaded", pointer_[index * 2 + 1])};
  }
  if (shuffles(run)) {
    const Value low = builder_->let("loaded", load_scalars(index * 2, run, aligned));
    const Value high = builder_->let("loaded", load_scalars(index * 2 + run, run, aligned));
    return {builder_->shuffle("real_parts", low, high, [&](int each) { return 2 * element_in(each, run); }),
            builder_->shuffle("imaginary_parts", low, high,
                              [&](int each) { return 2 * element_in(each, run) + 1; })};
  }
  if (2 * run > widest_vector)
    return join({load(index, run / 2, aligned), load(index + run / 2, run / 2, aligned)});
  const Value pairs = builder_->let("loaded", load_scalars(index * 2, 2 * run, aligned));
  return {lanes(pairs, 0, run, 2), lanes(pairs, 1, run, 2)};
}

Number Array::load_if(const Value& condition, const Value& index, bool aligned, int run) const {
  if (condition.is(1) && builder_->targets_cpu()) return load(index, run);
  // The conversion stays outside the condition, or a GPU waits for each load before it starts the next.
  const int count = run * components(type_);
  const Value first = index * components(type_);
  Value bits = load_bits(first, count, aligned);
  if (is_16_bit(type_) && aligned && count > 1) {
    // Likewise, choosing among 16-bit lanes would take them apart first.
    bits = {'*' + pointer_.at(first, type_name(Base::u32, count / 2)).text(), Base::u32, count / 2, 0};
  }
  const Value chosen = builder_->let("chosen", choose(condition, bits, zero(bits.base(), bits.width())));
  const Value scalars = builder_->let("loaded", widened(reinterpret(chosen, pointer_.base)));
  return is_complex(type_) ? Number{lanes(scalars, 0, run, 2), lanes(scalars, 1, run, 2)} : Number{scalars};
}

void Array::store_scalars(const Value& first, const Value& scalars, bool aligned) const {
  const int count = scalars.width();
  if (aligned && count * bytes_of(pointer_.base) > 16) {
    const Value whole = builder_->let("stored", scalars);
    store_scalars(first, lanes(whole, 0, count / 2), true);
    store_scalars(first + count / 2, lanes(whole, count / 2, count / 2), true);
    return;
  }
  Value raw = scalars;
  if (type_ == Type::f16) {
    const std::string store_half = "vstore_half" + suffix(count) + "_rte";
    if (!aligned || count == 1)
      return builder_->run(call(store_half, {scalars, 0, pointer_.at(first, "half")}));
    raw = builder_->declare("bits", Base::u16, count);
    const Pointer bits{'&' + raw.text(), Base::u16, Space::registers};
    builder_->run(call(store_half, {scalars, 0, bits.at(0, "half")}));
  } else if (type_ == Type::bf16) {
    raw = to_bfloat16(*builder_, builder_->let("stored", scalars));
  }
  store_bits(first, raw, aligned);
}

void Array::store_bits(const Value& first, const Value& raw, bool aligned) const {
  const int count = raw.width();
  if (count == 1) {
    builder_->assign(pointer_[first], raw);
  } else if (builder_->targets_cpu()) {
    builder_->assign(loose_vector(first, count), raw);
  } else if (aligned) {
    builder_->assign(
        Value('*' + pointer_.at(first, type_name(pointer_.base, count)).text(), pointer_.base, count), raw);
  } else {
    builder_->run(call("vstore" + suffix(count), {raw, 0, pointer_.at(first)}));
  }
}

void Array::store(const Value& index, const Number& value, bool aligned) const {
  if (!is_complex(type_)) return store_scalars(index, value.re, aligned);
  const int run = value.width();
  const Number parts =
      let(*builder_, "stored", {value.re, value.complex() ? value.im : zero(value.re.base(), run)});
  // For each scalar in memory, its lane among the real and then the imaginary parts.
  std::vector<int> sources(2 * static_cast<std::size_t>(run));
  for (int each = 0; each < 2 * run; ++each) sources.at(2 * element_in(each % run, run) + each / run) = each;
  if (shuffles(run)) {
    const auto low = [&](int each) { return sources.at(each); };
    const auto high = [&](int each) { return sources.at(run + each); };
    store_scalars(index * 2, builder_->shuffle("low_pairs", parts.re, parts.im, low), aligned);
    return store_scalars((index + run / 2) * 2, builder_->shuffle("high_pairs", parts.re, parts.im, high),
                         aligned);
  }
  const int count = std::min(run, widest_vector / 2);
  for (int first = 0; first < run; first += count) {
    Values scalars;
    for (int each = 2 * first; each < 2 * (first + count); ++each)
      scalars.push_back(lane(parts.part(sources.at(each) / run), sources.at(each) % run));
    store_scalars((index + first) * 2, join(scalars), aligned);
  }
}

Number read_scalar(Builder& builder, const std::string& name, int slot, Type type, ScalarSource source,
                   const Value& item) {
  const Base base = arithmetic_base(type);
  if (source == ScalarSource::value) {
    const Value value = builder.parameter({Binding::Source::scalar, slot, base, components(type), name});
    return is_complex(type) ? Number{lane(value, 0), lane(value, 1)} : Number{value};
  }
  const Array memory(builder,
                     builder.buffer({Binding::Source::scalar_buffer, slot, base, 1, name + "_buffer"}, false),
                     arithmetic_type(type));
  const Value offset =
      builder.parameter({Binding::Source::scalar_offset, slot, Base::i64, 1, name + "_offset"});
  return memory.load(source == ScalarSource::list ? offset + item : offset);
}

}  // namespace kiln
