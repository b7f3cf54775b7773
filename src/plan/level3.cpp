#include "plan/level3.hpp"

#include "kiln/error.hpp"

namespace kiln {

void plan_gemm(Planner&, const Call&) { throw Error(Fault::value, "gemm is not implemented"); }
void plan_rank2k(Planner&, const Call&) { throw Error(Fault::value, "rank2k is not implemented"); }
void plan_trmm(Planner&, const Call&) { throw Error(Fault::value, "trmm is not implemented"); }
void plan_trsm(Planner&, const Call&) { throw Error(Fault::value, "trsm is not implemented"); }

}  // namespace kiln
