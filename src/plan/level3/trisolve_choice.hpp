#pragma once

#include "kernels/trisolve/spec.hpp"
#include "plan/planner.hpp"

namespace kiln {

/// The kernel for the diagonal blocks of b = inverse(a) b, or if it `multiplies`, of b = a b.
TrisolveSpec choose_trisolve(Planner& planner, const View& a, const View& b, bool multiplies = false);

}  // namespace kiln
