// Adds partial results in a fixed order and passes the sums through the output stage.
#include <fmt/core.h>

#include "kernels/matmul/guard.hpp"
#include "kernels/matmul/output.hpp"

namespace kiln::matmul {

void generate(Builder& builder, const FinishSpec& spec, std::string_view activations) {
  const Type type = arithmetic_type(spec.output.c.type);
  builder.start(fmt::format("matmul_finish_{}", name_of(type)), spec.runs * spec.sharers);
  if (spec.passes > 1) builder.target_cpu(Builder::Lanes::in_order);
  obey_guard(builder, spec.output.guard);
  const Value rows = builder.parameter({Binding::Source::rows, view_c, builder.index_base(), 1, "c_rows"});
  const Value cols = builder.parameter({Binding::Source::cols, view_c, builder.index_base(), 1, "c_cols"});
  const Value runs_down = builder.let("runs_down", divide_up(rows, spec.vector));
  const Value works = builder.integer("works", integer_works);
  const Value splits = builder.integer("splits", integer_splits);
  const Value sharer = builder.let("sharer", spec.sharers == 1 ? 0 : builder.item() / spec.runs);
  const Value mine = builder.let("mine", builder.item() % spec.runs);

  builder.loop(
      "pass", 0, spec.passes, 1,
      [&](const Value& pass) {
        // Work-items past the end repeat the last run, so that all reach the barrier, and write nothing.
        const Value wanted =
            builder.let("wanted_run", (builder.group() * spec.passes + pass) * spec.runs + mine);
        const Value number = builder.let("number", min(wanted, works - 1));
        const Value line = builder.let("line", number / runs_down);
        const Value row = builder.let("row", (number - line * runs_down) * spec.vector);
        const Value item = builder.let("item", line / cols);
        const Value col = builder.let("col", line - item * cols);
        const Output output(builder, spec.output, activations, item, item);
        const Tile tile(builder, "sum", type, {{0}, {0}, spec.vector});
        const Number& sum = tile.at(0, 0);
        const Value skipped = is_zero(output.alpha()) || output.c().is_outside({row, col, spec.vector, 1});
        builder.loop(
            "split", sharer, builder.let("split_end", choose(skipped, 0, splits)), spec.sharers,
            [&](const Value& split) {
              const Operand partial(builder, "partial", view_a, {.type = type, .aligned = spec.vector}, false,
                                    item * splits + split);
              add_to(builder, sum, partial.load(row, col, spec.vector, builder.group_size() > 1));
            },
            4);
        if (spec.sharers > 1) {
          const Array shared =
              Array::allocate(builder, "shared", Space::local, type, builder.group_size() * spec.vector);
          shared.store(builder.item() * spec.vector, sum, true);
          builder.barrier();
          builder.loop("other", 1, choose(equal(sharer, 0), spec.sharers, 0), 1, [&](const Value& other) {
            add_to(builder, sum, shared.load((other * spec.runs + mine) * spec.vector, spec.vector, true));
          });
        }
        builder.when(wanted < works && equal(sharer, 0),
                     [&] { output.write(tile, {row, col, row, col, spec.vector, 1}); });
      },
      Builder::rolled);
}

}  // namespace kiln::matmul
