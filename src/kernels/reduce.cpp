#include "kernels/reduce.hpp"

#include "kernels/reduction.hpp"
#include "model/operation.hpp"

namespace kiln {
namespace {

/// One group's share of the elements.
class Part {
 public:
  Part(Builder& builder, const ReduceSpec& spec, Reduction& reduction, const Value& item, const Value& part)
      : builder_(builder),
        spec_(spec),
        reduction_(reduction),
        x_(builder, "x", 0, spec.x, false, item),
        y_(spec.operation == Operation::dot ? Operand(builder, "y", 1, spec.y, false, item) : x_),
        position_(same_size_integer(arithmetic_base(spec.x.type))) {
    const Value length = builder.integer("part_length", 1);
    all_.begin = builder.let("begin", part * length);
    all_.end = builder.let("end", min(all_.begin + length, x_.rows()));
  }

  [[nodiscard]] State reduce() const {
    State state = reduction_.start(1, position_);
    if (spec_.walk.panels()) {
      absorb_in_stretches(state);
    } else {
      absorb(state, all_, spec_.walk, 1);
    }
    if (reduction_.searches()) state[1] = builder_.index_var("position", all_.begin + state[1]);
    reduction_.merge_group(state);
    return state;
  }

 private:
  /// A CPU keeps this many sums, so that no addition waits for the one before.
  static constexpr int cpu_chains = 4;

  /// A CPU foresees one strided load in a loop, but not the many of a gathered step.
  [[nodiscard]] Number load(const Operand& vector, const Value& at, int run) const {
    constexpr int ahead = 128;
    if (builder_.targets_cpu() && run > 1 && vector.form().contiguous != Contiguous::rows) {
      for (int step = 0; step < run; step += 2) vector.prefetch(at + (ahead + step), 0, 1);
    }
    return load_run(vector, at, 0, run);
  }

  /// Takes a step's runs into `chains` states in turn.
  void absorb(const State& state, const Range& range, const Walk& walk, int chains) const {
    std::vector<State> wide(chains);
    for (State& chain : wide) chain = walk.run == 1 ? state : reduction_.start(walk.run, position_);
    walk_vector(builder_, walk, range.begin, range.end, [&](const Values& starts, int run) {
      Numbers xs;
      Numbers ys;
      for (const Value& at : starts) {
        xs.push_back(load(x_, at, run));
        ys.push_back(spec_.operation == Operation::dot ? load(y_, at, run) : Number());
      }
      for (std::size_t index = 0; index < starts.size(); ++index) {
        reduction_.absorb(run == 1 ? state : wide[index % wide.size()], xs[index], ys[index],
                          starts[index] - all_.begin);
      }
    });
    if (walk.run == 1) return;
    for (int chain = 1; chain < chains; ++chain) reduction_.merge(wide[0], wide[chain]);
    reduction_.merge(state, reduction_.fold(wide[0], x_.array()));
  }

  /// A thread's part is long, so it is summed in short stretches, lest small terms vanish in a large total.
  /// Most stretches of a search or a norm need only a quick look.
  void absorb_in_stretches(const State& state) const {
    const int length = 128 * spec_.walk.run;
    builder_.loop(
        "stretch", all_.begin, all_.end, length,
        [&](const Value& from) {
          const Range stretch{from, builder_.let("stretch_end", min(from + length, all_.end))};
          if (reduction_.searches()) {
            return builder_.when(improves(state, stretch), [&] { absorb(state, stretch, spec_.walk, 1); });
          }
          const auto add = [&](int chains) {
            const State fresh = reduction_.start(1, position_);
            absorb(fresh, stretch, with_runs(chains), chains);
            reduction_.merge(state, fresh);
          };
          if (spec_.operation != Operation::nrm2) return add(cpu_chains);
          const Value squares = sum_of_squares(stretch);
          builder_.when(
              reduction_.is_medium(squares), [&] { builder_.add_to(state[0], squares); }, [&] { add(1); });
        },
        Builder::rolled);
  }

  [[nodiscard]] Walk with_runs(int runs) const {
    Walk walk = spec_.walk;
    walk.runs = static_cast<std::uint16_t>(runs);
    return walk;
  }

  /// Whether any element of `range` may outrank the search's best.
  [[nodiscard]] Value improves(const State& state, const Range& range) const {
    const Value single = builder_.var("found", Value::truth(false));
    const Value wide = builder_.var("found", zero(position_, spec_.walk.run));
    walk_vector(builder_, with_runs(cpu_chains), range.begin, range.end, [&](const Values& starts, int run) {
      const Value& found = run == 1 ? single : wide;
      for (const Value& at : starts)
        builder_.assign(found, found | reduction_.improves(state, load(x_, at, run)));
    });
    return single || call("any", {wide}, Base::boolean);
  }

  [[nodiscard]] Value sum_of_squares(const Range& range) const {
    const Type real = real_type(spec_.x.type);
    const Number total = var(builder_, "squares", filled(real, 0));
    const Numbers wide = zeroed_vars(builder_, "squares", real, cpu_chains, spec_.walk.run);
    walk_vector(builder_, with_runs(cpu_chains), range.begin, range.end, [&](const Values& starts, int run) {
      for (std::size_t index = 0; index < starts.size(); ++index) {
        const Number x = load(x_, starts[index], run);
        for (int part = 0; part < components(spec_.x.type); ++part)
          builder_.add_to((run == 1 ? total : wide[index]).re, x.part(part) * x.part(part));
      }
    });
    for (int chain = 1; chain < cpu_chains; ++chain) add_to(builder_, wide[0], wide[chain]);
    add_to(builder_, total, sum_lanes(builder_, wide[0]));
    return total.re;
  }

  Builder& builder_;
  const ReduceSpec& spec_;
  Reduction& reduction_;
  Operand x_;
  Operand y_;
  Base position_;  // Of an element within the part.
  Range all_;
};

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
  start_walk(builder, (final ? "combine_" : "reduce_") + std::string(info(spec.operation).name), spec.walk);
  const Value parts = spec.stage == ReduceStage::whole ? 1 : builder.integer("parts", 0);
  const auto position = split_number(builder, builder.group(), final ? 1 : parts, "part", "item");
  const Value& part = position.first;
  const Value& item = position.second;
  const Value leads = equal(builder.item(), 0);
  Reduction reduction(builder, spec);
  State state = final ? State() : Part(builder, spec, reduction, item, part).reduce();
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
