// What the triangular solves and the matrix-vector products share.
#pragma once

#include "plan/planner.hpp"

namespace kiln {

/// x = a x with no scratch memory.
void plan_trmv_in_place(Planner& planner, const View& a, const View& x);
/// The same in one launch. False, with nothing planned, unless the device is a CPU and the product is small.
bool plan_small_trmv(Planner& planner, const View& a, const View& x);

}  // namespace kiln
