// trmm and trsm: products for all but the diagonal blocks.
#include <bit>

#include "kernels/trisolve/spec.hpp"
#include "plan/copies.hpp"
#include "plan/level12.hpp"
#include "plan/level3.hpp"
#include "plan/level3/steps.hpp"
#include "plan/level3/trisolve_choice.hpp"

namespace kiln {
namespace {

/// A triangle cut in two, in the order of solving: `earlier` rows of x are needed for the `later` ones.
struct Halves {
  Halves(const View& a, const View& b, Index block) {
    // A power of two times the block makes the products as regular as they can be.
    const Index first =
        static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>((a.rows - 1) / block))) * block;
    const bool lower = a.upper <= 0;
    const Index earlier_rows = lower ? first : a.rows - first;
    const Index later_rows = a.rows - earlier_rows;
    const Index earlier_at = lower ? 0 : first;
    const Index later_at = lower ? first : 0;
    a_earlier = a.block(earlier_at, earlier_at, earlier_rows, earlier_rows);
    a_later = a.block(later_at, later_at, later_rows, later_rows);
    coupling = a.block(later_at, earlier_at, later_rows, earlier_rows);
    b_earlier = b.block(earlier_at, 0, earlier_rows, b.cols);
    b_later = b.block(later_at, 0, later_rows, b.cols);
  }

  View a_earlier;
  View a_later;
  View coupling;
  View b_earlier;
  View b_later;
};

void launch_block(Planner& planner, const Scalar& alpha, const View& a, const View& b,
                  const TrisolveSpec& spec) {
  planner.launch(KernelSpec(spec), ceil_div(b.cols, spec.strategy.tile_n) * b.count, {a, b}, {alpha},
                 {a.upper <= 0 ? 0 : 1});
}

void solve(Planner& planner, const Scalar& alpha, const View& a, const View& b, const TrisolveSpec& spec) {
  if (a.rows <= spec.strategy.tile_m) return launch_block(planner, alpha, a, b, spec);
  const Halves halves(a, b, spec.strategy.tile_m);
  solve(planner, alpha, halves.a_earlier, halves.b_earlier, spec);
  plan_product(planner, {-1, halves.coupling, halves.b_earlier, alpha, halves.b_later});
  solve(planner, 1, halves.a_later, halves.b_later, spec);
}

using MultiplyBlock = std::function<void(const View& a, const View& b)>;

void multiply_in_place(Planner& planner, const Scalar& alpha, const View& a, const View& b, Index block,
                       const MultiplyBlock& multiply_block) {
  if (a.rows <= block) return multiply_block(a, b);
  const Halves halves(a, b, block);
  multiply_in_place(planner, alpha, halves.a_later, halves.b_later, block, multiply_block);
  plan_product(planner, {alpha, halves.coupling, halves.b_earlier, 1, halves.b_later});
  multiply_in_place(planner, alpha, halves.a_earlier, halves.b_earlier, block, multiply_block);
}

/// With no scratch, the diagonal blocks are so small that one work-item reads a column before it writes it.
constexpr std::uint16_t tiny_block = 8;

void multiply_tiny_block(Planner& planner, const Product& product) {
  const auto rows = static_cast<std::uint16_t>(product.transposed ? 1 : tiny_block);
  const auto cols = static_cast<std::uint16_t>(product.transposed ? tiny_block : 1);
  plan_product(planner, product,
               {.tile_m = rows,
                .tile_n = cols,
                .tile_k = 1,
                .item_m = rows,
                .item_n = cols,
                .stages = static_cast<std::uint16_t>(std::min(64, planner.device().max_group)),
                .split_k = 1});
}

/// A CPU multiplies a small triangle in one launch. A forced product takes it instead, and a 16-bit b would
/// round its sums between blocks.
bool suits_panels(const Planner& planner, const View& b) {
  const std::vector<Strategy>& forced = planner.policy().forced;
  return planner.device().cpu && b.rows <= 128 && !is_16_bit(b.type) &&
         std::none_of(forced.begin(), forced.end(),
                      [](const Strategy& s) { return s.family == Family::matmul; });
}

void multiply_through_copy(Planner& planner, const Scalar& alpha, const View& a, const View& b) {
  // The product keeps the larger share for packing.
  if (copy_bytes(b) <= planner.scratch_left() / 4) {
    const Planner::ScratchScope scope(planner);
    return plan_product(planner, {alpha, a, copy_to_scratch(planner, b), 0, b});
  }
  if (b.count > 1) {
    const Index half = b.count / 2;
    multiply_through_copy(planner, alpha, items(a, 0, half), items(b, 0, half));
    return multiply_through_copy(planner, alpha, items(a, half, b.count - half),
                                 items(b, half, b.count - half));
  }
  const Index half = round_up(b.cols / 2, padded_run);
  multiply_through_copy(planner, alpha, a, b.block(0, 0, b.rows, half));
  multiply_through_copy(planner, alpha, a, b.block(0, half, b.rows, b.cols - half));
}

void multiply_without_copy(Planner& planner, const Scalar& alpha, const View& a, const View& b) {
  if (is_16_bit(b.type) && a.rows > tiny_block) {
    return update_in_float(planner, a, b, [&](const View& some_a, const View& floats) {
      multiply_without_copy(planner, alpha, some_a, floats);
    });
  }
  multiply_in_place(planner, alpha, a, b, tiny_block, [&](const View& block, const View& rows) {
    multiply_tiny_block(planner, {alpha, block, rows, 0, rows});
  });
}

/// A few columns go faster as a batch of vector solves, which a GPU does in one launch.
bool suits_vector_solves(const Planner& planner, const View& b) {
  const Index few = planner.device().has(feature_ptx) ? 8 : 1;
  return b.cols <= few && b.rows > 256 && b.count == 1 && b.offset_list < 0;
}

void plan_solve(Planner& planner, const Scalar& alpha, const View& a, const View& b) {
  if (!suits_vector_solves(planner, b)) {
    const TrisolveSpec spec = choose_trisolve(planner, a, b);
    if (!is_16_bit(b.type) || a.rows <= spec.strategy.tile_m) return solve(planner, alpha, a, b, spec);
  }
  // Between launches the residuals wait in b, which 16 bits would round or overflow.
  if (is_16_bit(b.type)) {
    return update_in_float(planner, a, b, [&](const View& some_a, const View& floats) {
      plan_solve(planner, alpha, some_a, floats);
    });
  }
  plan_product(planner, {0, a, b, alpha, b});
  plan_trsv(planner, {Operation::trsv, {a, b.block(0, 0, b.rows, 1).batched(b.cols, b.col_stride)}});
}

/// Handles the calls that do not depend on a.
bool is_trivial(Planner& planner, const Call& call) {
  const View& b = call.operands[1];
  if (!is_empty(b) && call.alpha.is(0)) plan_product(planner, {0, call.operands[0], b, 0, b});
  return is_empty(b) || call.alpha.is(0);
}

}  // namespace

void plan_trmm(Planner& planner, const Call& call) {
  if (is_trivial(planner, call)) return;
  const View& a = call.operands[0];
  const View& b = call.operands[1];
  if (suits_panels(planner, b)) {
    const TrisolveSpec spec = choose_trisolve(planner, a, b, true);
    return multiply_in_place(
        planner, call.alpha, a, b, spec.strategy.tile_m,
        [&](const View& block, const View& rows) { launch_block(planner, call.alpha, block, rows, spec); });
  }
  const View narrowest = items(b, 0, 1).block(0, 0, b.rows, std::min(b.cols, padded_run));
  if (copy_bytes(narrowest) * padded_run / narrowest.cols > planner.scratch_left() / 4)
    return multiply_without_copy(planner, call.alpha, a, b);
  multiply_through_copy(planner, call.alpha, a, b);
}

void plan_trsm(Planner& planner, const Call& call) {
  if (!is_trivial(planner, call)) plan_solve(planner, call.alpha, call.operands[0], call.operands[1]);
}

}  // namespace kiln
