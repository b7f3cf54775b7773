// The GPU pipeline: a group copies tiles of both factors into local memory while it multiplies earlier ones.
#include <fmt/core.h>

#include "kernels/matmul/work.hpp"
#include "tile/copy.hpp"
#include "tile/mma.hpp"

namespace kiln::matmul {
namespace {

/// Multiplies one pair of local tiles into the registers.
class Multiplier {
 public:
  Multiplier(Builder& builder, const ProductSpec& spec, Terms terms)
      : builder_(builder),
        strategy_(spec.strategy),
        terms_(std::move(terms)),
        instruction_(matrix_instruction(spec.a.type, spec.narrow_f64)),
        tile_(builder, "sum", spec.type, layout()) {
    if (!is_16_bit(spec.a.type) && spec.experiment != 0) instruction_.k_blocks = spec.experiment;
  }

  [[nodiscard]] const Tile& tile() const { return tile_; }

  void multiply(const LocalTile& a, const LocalTile& b) const {
    const bool tensor = strategy_.multiply == Multiply::tensor;
    const int together = tensor ? instruction_.depth() : lines_together(strategy_);
    builder_.loop(
        "line", 0, strategy_.tile_k, together,
        [&](const Value& k) {
          if (tensor) {
            const Fragments rows = load_fragments(builder_, a, instruction_, warp_row_, strategy_.item_m, k);
            const Fragments cols = load_fragments(builder_, b, instruction_, warp_col_, strategy_.item_n, k);
            return multiply_add(builder_, tile_, rows, cols, terms_, instruction_);
          }
          std::vector<Line> rows;
          std::vector<Line> cols;
          for (int line = 0; line < together; ++line) {
            rows.push_back(a.line(tile_.layout().rows, strategy_.vector, k + line));
            cols.push_back(b.line(tile_.layout().cols, 0, k + line));
          }
          multiply_add(builder_, tile_, rows, cols, terms_, strategy_.multiply);
        },
        Builder::unrolled);
  }

 private:
  static int lines_together(const Strategy& strategy) {
    return strategy.multiply == Multiply::dot || strategy.bf16x3 ? 4 : 1;
  }

  TileLayout layout() {
    const Strategy& s = strategy_;
    if (s.multiply != Multiply::tensor) {
      return interleaved_layout(builder_, builder_.item(), s.tile_m, s.tile_n, s.item_m, s.item_n, s.vector);
    }
    const Value warp = builder_.item() / warp_size;
    warp_row_ = builder_.let("warp_row", warp % (s.tile_m / s.item_m) * s.item_m);
    warp_col_ = builder_.let("warp_col", warp / (s.tile_m / s.item_m) * s.item_n);
    return warp_layout(builder_, warp_row_, warp_col_, s.item_m, s.item_n);
  }

  Builder& builder_;
  const Strategy& strategy_;
  Terms terms_;
  MatrixInstruction instruction_;
  Value warp_row_;
  Value warp_col_;
  Tile tile_;
};

/// Compilers take more registers than they need unless told that a second group is wanted beside this one.
void limit_registers(Builder& builder, const ProductSpec& spec) {
  const Strategy& strategy = spec.strategy;
  const int sharers = strategy.multiply == Multiply::tensor ? warp_size : 1;
  const int sums = strategy.item_m * strategy.item_n * bytes_of(spec.type) / 4 / sharers;
  if (sums <= 64 && spec.group_size() >= 256 && !strategy.bf16x3) builder.limit_registers(128);
}

}  // namespace

void generate_staged(Builder& builder, const ProductSpec& spec, std::string_view expression) {
  const Strategy& strategy = spec.strategy;
  const bool asynchronous = strategy.multiply == Multiply::tensor;
  if (asynchronous) builder.require(is_double(spec.type) ? feature_mma_f64 : feature_mma_16);
  limit_registers(builder, spec);

  const Work work(builder, spec, expression, builder.group());
  builder.return_if(work.is_idle());
  const Placement place = work.placement(true);
  const LocalLayout a_layout = spec.local_layout(view_a);
  const LocalLayout b_layout = spec.local_layout(view_b);
  const Array a_stages = Array::allocate(builder, "a_tiles", Space::local, a_layout.type,
                                         Index{strategy.stages} * a_layout.size());
  const Array b_stages = Array::allocate(builder, "b_tiles", Space::local, b_layout.type,
                                         Index{strategy.stages} * b_layout.size());
  const GroupCopy a_copy(work.factor(view_a), a_layout, place.row, asynchronous);
  const GroupCopy b_copy(work.factor(view_b), b_layout, place.col, asynchronous);
  const Multiplier multiplier(builder, spec, work.terms());

  // Each turn copies one step and multiplies the step that is `ahead` before it, so the first turns only
  // copy.
  const int ahead = std::max(1, strategy.stages - 1) * strategy.tile_k;
  const Value filling = builder.var("filling", 0);
  builder.loop(
      "k", work.k.begin, work.k.end + ahead, strategy.tile_k,
      [&](const Value& k) {
        if (asynchronous) builder.ptx({fmt::format("cp.async.wait_group {};", strategy.stages - 2)});
        builder.barrier();
        const Array a_target = a_stages.advanced("a_target", filling * a_layout.size());
        const Array b_target = b_stages.advanced("b_target", filling * b_layout.size());
        builder.assign(filling, choose(equal(filling, strategy.stages - 1), 0, filling + 1));
        builder.when(k < work.k.end, [&] {
          a_copy.start(k, a_target);
          b_copy.start(k, b_target);
        });
        if (asynchronous) builder.ptx({"cp.async.commit_group;"});
        builder.when(k >= work.k.begin + ahead, [&] {
          multiplier.multiply({a_stages.advanced("a_tile", filling * a_layout.size()), a_layout},
                              {b_stages.advanced("b_tile", filling * b_layout.size()), b_layout});
        });
        if (asynchronous) return;
        if (strategy.stages == 1) builder.barrier();
        builder.when(k < work.k.end, [&] {
          a_copy.finish(k, a_target);
          b_copy.finish(k, b_target);
        });
      },
      Builder::rolled);
  work.output.write(multiplier.tile(), place);
}

}  // namespace kiln::matmul
