#include "kernels/reduce.hpp"

#include <cmath>
#include <limits>

#include "model/operation.hpp"

namespace kiln {
namespace {

/// What a reduction remembers: the parts of a sum, three sums of squares, or a key and its position.
using State = Values;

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

Base same_size_integer(Base base) { return bytes_of(base) == 8 ? Base::i64 : Base::i32; }

Value magnitude(const Number& x) {
  return x.complex() ? call("fabs", {x.re}) + call("fabs", {x.im}) : call("fabs", {x.re});
}

/// NaN comes first, then the larger key.
Value outranks(const Value& a, const Value& b) { return !(a <= b) && equal(b, b); }

class Reduction {
 public:
  Reduction(Builder& builder, const ReduceSpec& spec)
      : builder_(builder), spec_(spec), base_(arithmetic_base(spec.x.type)), ranges_(base_) {}

  /// A search starts from the lowest key at the first position, which no real element there ranks below.
  [[nodiscard]] State start(int width, Base position) const {
    if (searches()) {
      return {
          builder_.var("best", splat(Value::real(-std::numeric_limits<double>::infinity(), base_), width)),
          builder_.var("position", zero(position, width))};
    }
    const int sums = spec_.operation == Operation::nrm2 ? 3 : components(spec_.result.type);
    State state;
    for (int index = 0; index < sums; ++index) state.push_back(builder_.var("sum", zero(base_, width)));
    return state;
  }

  /// Takes in runs that start at `position`. Positions only grow, so the first of equal keys stays.
  void absorb(const State& state, const Number& x, const Number& y, const Value& position) const {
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

  void merge(const State& state, const State& other) const {
    if (searches()) {
      return keep_if(outranks(other[0], state[0]) || (!outranks(state[0], other[0]) && other[1] < state[1]),
                     state, other);
    }
    for (std::size_t part = 0; part < state.size(); ++part) builder_.add_to(state[part], other[part]);
  }

  /// Merges the lanes of a state.
  [[nodiscard]] State fold(State state) const {
    if (searches() && state[0].width() > 1) {
      Values steps;
      for (int step = 0; step < state[0].width(); ++step) steps.push_back(convert(step, state[1].base()));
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

  /// Leaves the whole group's state with its first work-item.
  void merge_group(const State& state) {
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

  [[nodiscard]] Number result(const State& state) const {
    if (searches()) {
      return {convert(state[1] + builder_.integer("index_base", 2), arithmetic_base(spec_.result.type))};
    }
    if (spec_.operation != Operation::nrm2) return {state[0], state.size() == 2 ? state[1] : Value()};
    const Value& medium = state[0];
    const Value& small = state[1];
    const Value& big = state[2];
    const auto root = [&](const Value& sum, const Value& other, const Value& scale) {
      return call("sqrt", {sum + other * scale * scale});
    };
    return {choose(big > 0, root(big, medium, ranges_.big_scale) * ranges_.big_unscale,
                   choose(medium < ranges_.scalable_below,
                          root(small, medium, ranges_.small_scale) * ranges_.small_unscale,
                          root(medium, small, ranges_.small_unscale)))};
  }

  [[nodiscard]] bool searches() const { return is_search(spec_.operation); }

 private:
  [[nodiscard]] Value key_of(const Number& x) const {
    const bool is_signed =
        !x.complex() && (spec_.operation == Operation::max || spec_.operation == Operation::min);
    const Value size = is_signed ? x.re : magnitude(x);
    return spec_.operation == Operation::amin || spec_.operation == Operation::min ? -size : size;
  }

  void keep_if(const Value& condition, const State& state, const State& other) const {
    const Value better = builder_.let("better", condition);
    for (std::size_t part = 0; part < state.size(); ++part) {
      builder_.assign(state[part], choose(better, other[part], state[part]));
    }
  }

  void add_square(const State& state, const Value& x) const {
    if (spec_.x.type == Type::f16) return builder_.add_to(state[0], x * x);
    const Value size = builder_.let("size", call("fabs", {x}));
    const Value is_small = builder_.let("is_small", size < ranges_.small_below);
    const Value is_big = builder_.let("is_big", size > ranges_.big_above);
    const Values terms{choose(is_small || is_big, 0, size), choose(is_small, size, 0) * ranges_.small_scale,
                       choose(is_big, size, 0) * ranges_.big_scale};
    for (std::size_t range = 0; range < terms.size(); ++range) {
      const Value term = builder_.let("term", terms[range]);
      builder_.add_to(state[range], term * term);
    }
  }

  Builder& builder_;
  const ReduceSpec& spec_;
  Base base_;
  SquareRanges ranges_;
  std::vector<Pointer> shared_;
};

State reduce_part(Builder& builder, const ReduceSpec& spec, Reduction& reduction, const Value& item,
                  const Value& part) {
  const Operand x(builder, "x", 0, spec.x, false, item);
  const Operand y = spec.operation == Operation::dot ? Operand(builder, "y", 1, spec.y, false, item) : x;
  const Value length = builder.integer("part_length", 1);
  const Value begin = builder.let("begin", part * length);
  const Value end = builder.let("end", min(begin + length, x.rows()));
  const Base position = same_size_integer(arithmetic_base(spec.x.type));
  State state = reduction.start(1, position);
  const State runs = spec.walk.run == 1 ? state : reduction.start(spec.walk.run, position);
  const auto absorb_range = [&](const State& wide, const State& single, const Value& from, const Value& to) {
    walk_vector(builder, spec.walk, from, to, [&](const Values& starts, int run) {
      Numbers xs;
      Numbers ys;
      for (const Value& at : starts) {
        xs.push_back(load_run(x, at, 0, run));
        ys.push_back(spec.operation == Operation::dot ? load_run(y, at, 0, run) : Number());
      }
      for (std::size_t index = 0; index < starts.size(); ++index) {
        reduction.absorb(run == 1 ? single : wide, xs[index], ys[index], starts[index] - begin);
      }
    });
  };
  if (spec.walk.panels() && !reduction.searches()) {
    // A thread's part is long, so it is summed in short stretches, lest small terms vanish in a large total.
    const int stretch = 64 * spec.walk.run;
    builder.loop(
        "stretch", begin, end, stretch,
        [&](const Value& from) {
          const State fresh = reduction.start(spec.walk.run, position);
          absorb_range(fresh, spec.walk.run == 1 ? fresh : state, from,
                       builder.let("stretch_end", min(from + stretch, end)));
          reduction.merge(runs, fresh);
        },
        Builder::rolled);
  } else {
    absorb_range(runs, state, begin, end);
  }
  if (spec.walk.run > 1) reduction.merge(state, reduction.fold(runs));
  if (reduction.searches()) state[1] = builder.index_var("position", begin + state[1]);
  reduction.merge_group(state);
  return state;
}

Pointer states_of(Builder& builder, const Value& item) {
  return Operand(builder, "states", 3, {.type = Type::i64}, true, item).array().pointer();
}

void save(Builder& builder, const Pointer& states, const Value& part, const State& state) {
  for (int word = 0; word < std::ssize(state); ++word) {
    const Value bits = reinterpret(state[word], same_size_integer(state[word].base()));
    builder.assign(states[part * reduce_state_words + word], convert(bits, Base::i64));
  }
}

State merge_saved(Builder& builder, Reduction& reduction, const Pointer& states, const Value& parts) {
  State state = reduction.start(1, builder.index_base());
  builder.loop(
      "saved", builder.item(), parts, builder.group_size(),
      [&](const Value& part) {
        State other;
        for (int word = 0; word < std::ssize(state); ++word) {
          const Base base = state[word].base();
          const Value bits = convert(states[part * reduce_state_words + word], same_size_integer(base));
          other.push_back(builder.let("other", reinterpret(bits, base)));
        }
        reduction.merge(state, other);
      },
      builder.group_size() == 1 ? Builder::rolled : 4);
  reduction.merge_group(state);
  return state;
}

/// Returns from every group but the one that saves its state last. The counter wraps to zero at that point.
void keep_last_group(Builder& builder, const Value& item, const Value& parts) {
  const Pointer counters = Operand(builder, "counters", 4, {.type = Type::u32}, true).array().pointer();
  const Value arrived = builder.array("arrived", Space::local, Base::u32, 1)[0];
  const Value last = convert(parts - 1, Base::u32);
  builder.when(equal(builder.item(), 0), [&] {
    const Value before = builder.declare("before", Base::u32);
    builder.ptx({.text = "atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;",
                 .written = {before},
                 .read = {counters.address(item), last}});
    builder.assign(arrived, before);
  });
  builder.barrier(true);
  builder.return_if(unequal(arrived, last));
}

}  // namespace

void generate(Builder& builder, const ReduceSpec& spec) {
  const bool final = spec.stage == ReduceStage::final;
  builder.start((final ? "combine_" : "reduce_") + std::string(info(spec.operation).name),
                spec.walk.group_size());
  builder.plan_registers_for(spec.walk.resident_groups);
  const Value parts = spec.stage == ReduceStage::whole ? 1 : builder.integer("parts", 0);
  const auto position = split_number(builder, builder.group(), final ? 1 : parts, "part", "item");
  const Value& part = position.first;
  const Value& item = position.second;
  const Value leads = equal(builder.item(), 0);
  Reduction reduction(builder, spec);
  State state = final ? State() : reduce_part(builder, spec, reduction, item, part);
  if (spec.stage != ReduceStage::whole) {
    const Pointer states = states_of(builder, item);
    if (!final) builder.when(leads, [&] { save(builder, states, part, state); });
    if (spec.stage == ReduceStage::partial) return;
    if (spec.stage == ReduceStage::fused) keep_last_group(builder, item, parts);
    state = merge_saved(builder, reduction, states, parts);
  }
  const Operand result(builder, "result", 2, spec.result, true, item);
  builder.when(leads, [&] { result.store(0, 0, reduction.result(state)); });
}

}  // namespace kiln
