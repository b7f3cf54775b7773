// Copies in scratch memory that a call cannot be right without.
#pragma once

#include "plan/planner.hpp"

namespace kiln {

/// The call with a copy in place of each input that it marks as overwritten. `lists` are those that it had
/// before they moved into the plan.
Call with_inputs_copied(Planner& planner, Call call, const BatchLists& lists);

/// Lets `update` work in place on floats that stand for the 16-bit `b`, which is then rounded once. Where
/// scratch is short, it gets some of the items or columns at a time, with the same items of `a`.
void update_in_float(Planner& planner, const View& a, const View& b,
                     const std::function<void(const View& a, const View& b)>& update);

}  // namespace kiln
