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
  plan_gemm(planner, call);
  plan_product(planner, {hermitian ? std::conj(call.alpha.value) : call.alpha.value,
                         mirrored(call.operands[1]), mirrored(call.operands[0]), 1, c});
}

}  // namespace kiln
