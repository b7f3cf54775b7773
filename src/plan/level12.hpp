// Lowers the operations of levels 1 and 2, and the other memory-bound ones.
#pragma once

#include "plan/planner.hpp"

namespace kiln {

/// swap, scal, copy, axpby, had, rot and rotm.
void plan_vector_map(Planner& planner, const Call& call);
/// rotg and rotmg.
void plan_rotation(Planner& planner, const Call& call);
/// rank1 and rank2.
void plan_rank_update(Planner& planner, const Call& call);
void plan_matcopy(Planner& planner, const Call& call);
/// dot, nrm2, asum, sum, and amax and its relatives.
void plan_reduction(Planner& planner, const Call& call);
void plan_gemv(Planner& planner, const Call& call);
void plan_trmv(Planner& planner, const Call& call);
void plan_trsv(Planner& planner, const Call& call);
/// im2col and col2im.
void plan_patches(Planner& planner, const Call& call);
void plan_convgemm(Planner& planner, const Call& call);

}  // namespace kiln
