#include "kernels/matvec_output.hpp"

#include "kernels/map.hpp"

namespace kiln {

ProductOutput::ProductOutput(Builder& builder, const MatvecOutput& output, const Value& item, Value part)
    : y_(builder, "y", 2, output.y, true, item),
      part_(std::move(part)),
      alpha_(read_scalar(builder, "alpha", 0, output.y.type, output.alpha, item)),
      beta_(read_scalar(builder, "beta", 1, output.y.type, output.beta, item)) {}

Builder::Body ProductOutput::prepare(const GroupSums& sums, const Value& first) const {
  Numbers old;
  for (const GroupSums::Turn& turn : sums.turns()) old.push_back(fetch(first + turn.output, turn.taken));
  return [=, this, &sums] {
    auto next = old.begin();
    sums.collect([&](const Value& output, const Number& sum) { write(first + output, sum, *next++); });
  };
}

void ProductOutput::write_run(const Value& index, const Number& sums) const {
  Builder& builder = y_.builder();
  const Number old = var(builder, "old", filled(y_.form().type, 0, sums.width()));
  builder.when(!is_zero(beta_), [&] { assign(builder, old, y_.load(index, part_, sums.width())); });
  y_.store(index, part_, weighted(alpha_, sums) + scaled(beta_, old));
}

Number ProductOutput::fetch(const Value& index, const Value& wanted) const {
  return y_.read(index, part_, wanted && index < size() && !is_zero(beta_));
}

void ProductOutput::write(const Value& index, const Number& sum, const Number& old) const {
  y_.builder().when(index < size(),
                    [&] { y_.store(index, part_, weighted(alpha_, sum) + scaled(beta_, old)); });
}

void generate(Builder& builder, const MatvecSumSpec& spec) {
  const Walk& walk = spec.walk;
  const Form form{.type = arithmetic_type(spec.output.y.type)};
  builder.start("matvec_sum", walk.group_size());
  const auto [block, item] =
      split_number(builder, builder.group(), builder.integer("blocks", 0), "block", "item");
  const Operand parts(builder, "parts", 1, form, false, item);
  const ProductOutput output(builder, spec.output, item, 0);
  const auto sum_of = [&, item = item](const Value& index, const Value& team) {
    Number sum = var(builder, "sum", filled(form.type, 0));
    const int unroll = walk.panels() ? Builder::rolled : 8;
    builder.loop(
        "part", team, parts.cols(), walk.teams,
        [&](const Value& part) { add_to(builder, sum, parts.load(index, part)); }, unroll);
    if (!spec.mirrored) return sum;
    const Operand a(builder, "a", 0, {.type = spec.output.y.type, .banded = true}, false);
    const Operand column_sums(builder, "column_sums", 3, form, false, item);
    const Value height = builder.integer("block_rows", 2);
    const Range rows = rows_reached(a, {index, index + 1});
    builder.loop(
        "source", rows.begin / height + team, divide_up(rows.end, height), walk.teams,
        [&](const Value& source) {
          add_to(builder, sum, column_sums.load(index - max(0, source * height - a.lower()), source));
        },
        unroll);
    return sum;
  };
  const Value size = builder.integer("block_size", 1);
  const Value first = builder.let("first", block * size);
  if (walk.panels()) {
    return builder.loop("index", first, min(first + size, output.size()), 1,
                        [&](const Value& index) { output.write(index, sum_of(index, 0)); });
  }
  const auto [lane, team] = split_number(builder, builder.item(), walk.lanes, "lane", "team");
  const GroupSums sums(builder, form.type, walk.lanes, walk.teams);
  const Builder::Body finish = output.prepare(sums, first);
  sums.put(lane, team, sum_of(builder.let("index", min(first + lane, output.size() - 1)), team));
  finish();
}

}  // namespace kiln
