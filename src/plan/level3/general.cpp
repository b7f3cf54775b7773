// gemm and the rank-2k updates.
#include "plan/level3.hpp"
#include "plan/level3/ranking.hpp"
#include "plan/level3/route.hpp"
#include "plan/level3/steps.hpp"

namespace kiln {
namespace {

/// Adds two products into c. A 16-bit c would round the first, so that one goes to float scratch, and joins
/// the second as its bias.
void plan_sum(Planner& planner, Product first, Product second) {
  const bool fits =
      partial_bytes(first.type(), first.m(), first.n()) * first.batch() <= planner.scratch_left() / 2;
  const bool divisible = first.batch() > 1 || std::max(first.m(), first.n()) > smallest_part;
  if (first.can_accumulate() || first.k() == 0 || first.alpha.is(0) || is_empty(first.c)) {
    second.beta = 1;
    plan_product(planner, first);
    return plan_product(planner, second);
  }
  if (fits || !divisible) {
    const Planner::ScratchScope scope(planner);
    first.c = planner.essential_scratch(first.type(), first.m(), first.n(), first.batch(),
                                        round_up(first.m(), padded_run));
    second.epilogue.bias = first.c;
    first.c.lower = second.c.lower;
    first.c.upper = second.c.upper;
    first.beta = 0;
    plan_product(planner, first);
    return plan_product(planner, second);
  }
  for (const Index half : {0, 1}) {
    const auto halved = [half](const Product& whole) {
      const Index extent = whole.batch() > 1 ? whole.batch() : std::max(whole.m(), whole.n());
      const Index start = half * (extent / 2);
      const Index size = half == 0 ? extent / 2 : extent - start;
      if (whole.batch() > 1) return whole.some_items(start, size);
      return extent == whole.m() ? whole.part(start, size, 0, whole.n(), 0, whole.k())
                                 : whole.part(0, whole.m(), start, size, 0, whole.k());
    };
    plan_sum(planner, halved(first), halved(second));
  }
}

/// Plans both products as one kernel, which passes over c once, if the best strategy for the first allows it.
bool try_both_ways(Planner& planner, Product first, const Product& second) {
  if (planner.device().cpu || is_empty(first.c) || first.k() == 0 || first.alpha.is(0) ||
      first.alpha.value != second.alpha.value || first.a.conjugate != second.a.conjugate ||
      !is_general(first.a) || !is_general(first.b)) {
    return false;
  }
  const Strategy strategy = choose_matmul(planner, first);
  first.both_ways = true;
  const Route route(planner, first, strategy);
  Form b = route.spec.b;
  b.conjugate = route.spec.a.conjugate;
  if (strategy.pipeline != Pipeline::staged || route.pack_a || route.pack_b || route.spec.a != b)
    return false;
  launch_product(planner, first, strategy);
  return true;
}

}  // namespace

void plan_gemm(Planner& planner, const Call& call) {
  plan_product(planner,
               {call.alpha, call.operands[0], call.operands[1], call.beta, call.operands[2], call.epilogue});
}

void plan_rank2k(Planner& planner, const Call& call) {
  const View& c = call.operands[2];
  const bool hermitian = c.outside == Outside::conjugate_mirror;
  const View& a = call.operands[0];
  const View& b = call.operands[1];
  const Product first{call.alpha, a, b, call.beta, c};
  const Product second{hermitian ? std::conj(call.alpha.value) : call.alpha.value, mirror_image(b, hermitian),
                       mirror_image(a, hermitian), call.beta, c};
  if (!try_both_ways(planner, first, second)) plan_sum(planner, first, second);
}

}  // namespace kiln
