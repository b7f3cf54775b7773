// gemm and the rank-2k updates.
#include "plan/level3.hpp"
#include "plan/level3/product.hpp"

namespace kiln {

void plan_gemm(Planner& planner, const Call& call) {
  plan_product(planner,
               {call.alpha, call.operands[0], call.operands[1], call.beta, call.operands[2], call.epilogue});
}

void plan_rank2k(Planner& planner, const Call& call) {
  const View& c = call.operands[2];
  const bool hermitian = c.outside == Outside::conjugate_mirror;
  const auto mirrored = [&](const View& view) {
    return hermitian ? view.transposed().conjugated() : view.transposed();
  };
  const Index sum_bytes = c.rows * c.cols * c.count * bytes_of(Type::f32);
  if (is_16_bit(c.type) && !call.alpha.is(0) && call.operands[0].cols > 0 &&
      sum_bytes <= planner.scratch_left() / 2) {
    // The first product waits in float, so that the result is rounded once.
    const Planner::ScratchScope scope(planner);
    const View sums = planner.scratch(Type::f32, c.rows, c.cols, c.count);
    const View stored =
        sums.triangle(c.upper == 0 ? Triangle::lower : Triangle::upper, Outside::zero, Diagonal::stored);
    plan_product(planner, {call.alpha, call.operands[0], call.operands[1], 0, stored});
    return plan_product(planner, {call.alpha,
                                  mirrored(call.operands[1]),
                                  mirrored(call.operands[0]),
                                  call.beta,
                                  c,
                                  {sums, Activation::none, {}}});
  }
  plan_gemm(planner, call);
  plan_product(planner, {hermitian ? std::conj(call.alpha.value) : call.alpha.value,
                         mirrored(call.operands[1]), mirrored(call.operands[0]), 1, c});
}

}  // namespace kiln
