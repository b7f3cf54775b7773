// What the triangular solves and the matrix-vector products share.
#pragma once

#include "plan/planner.hpp"

namespace kiln {

/// x = a x with no scratch memory.
void plan_trmv_in_place(Planner& planner, const View& a, const View& x);

}  // namespace kiln
