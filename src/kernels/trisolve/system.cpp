#include "kernels/trisolve/system.hpp"

#include <fmt/core.h>

#include "tile/mma.hpp"

namespace kiln {
namespace trisolve {
namespace {

Form without_diagonal_rule(Form form) {
  form.diagonal = Diagonal::stored;
  return form;
}

}  // namespace

System::System(Builder& builder, const TrisolveSpec& spec)
    : tiles(builder.let(
          "tiles", divide_up(builder.parameter({Binding::Source::cols, 1, builder.index_base(), 1, "b_cols"}),
                             spec.strategy.tile_n))),
      item(builder.let("item", builder.group() / tiles)),
      col(builder.let("first_col", (builder.group() - item * tiles) * spec.strategy.tile_n)),
      a(builder, "a", 0, spec.a, false, item),
      off_diagonal(builder, "a", 0, without_diagonal_rule(spec.a), false, item),
      b(builder, "b", 1, spec.b, true, item),
      alpha(read_scalar(builder, "alpha", 0, spec.b.type, ScalarSource::value)),
      size(b.rows()),
      first_row(builder.let("first_row", builder.integer("upper", 0) * (size - 1))),
      direction(builder.let("direction", 1 - 2 * builder.integer("upper", 0))) {}

void add_product(Builder& builder, const Number& target, const Number& a, const Number& x) {
  if (!target.complex()) return builder.assign(target.re, a.re * x.re + target.re);
  builder.assign(target.re, a.im * -x.im + (a.re * x.re + target.re));
  builder.assign(target.im, a.im * x.re + (a.re * x.im + target.im));
}

}  // namespace trisolve

int TrisolveSpec::worker_size() const { return strategy.multiply == Multiply::tensor ? warp_size : 1; }

int TrisolveSpec::group_size() const {
  return strategy.pipeline == Pipeline::panels
             ? 1
             : strategy.tile_m / strategy.item_m * (strategy.tile_n / strategy.item_n) * worker_size();
}

int TrisolveSpec::padding() const {
  // In one cycle, a warp's fragments take 32 bytes from each of four lines.
  if (strategy.multiply == Multiply::tensor) return 32 / bytes_of(arithmetic_type(b.type));
  return std::max<int>(strategy.item_n, widest_run(arithmetic_type(b.type)));
}

Index TrisolveSpec::local_bytes() const {
  const Strategy& s = strategy;
  const Index elements = s.pipeline == Pipeline::panels
                             ? s.tile_m * s.item_n
                             : (s.tile_m + s.tile_n + 2 * padding() + 1) * s.tile_k + 2 * padding();
  return elements * bytes_of(arithmetic_type(b.type));
}

void generate(Builder& builder, const TrisolveSpec& spec) {
  builder.start(fmt::format("{}_{}", spec.multiplies ? "trimultiply" : "trisolve", name_of(spec.b.type)),
                spec.group_size());
  builder.comment(to_string(spec.strategy));
  if (spec.strategy.pipeline == Pipeline::panels) return trisolve::solve_by_vectors(builder, spec);
  trisolve::solve_staged(builder, spec);
}

}  // namespace kiln
