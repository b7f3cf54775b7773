// Lowers the level-3 operations.
#pragma once

#include "plan/planner.hpp"

namespace kiln {

void plan_gemm(Planner& planner, const Call& call);
void plan_rank2k(Planner& planner, const Call& call);
void plan_trmm(Planner& planner, const Call& call);
void plan_trsm(Planner& planner, const Call& call);

}  // namespace kiln
