// submit() with the planner's inputs open to change, for the tools and the tests.
#pragma once

#include <functional>

#include "kiln/queue.hpp"
#include "model/device.hpp"
#include "plan/plan.hpp"

namespace kiln {

/// May force strategies, lower the scratch limit, or describe the device as a lesser or different kind.
using Adjust = std::function<void(Device&, Policy&)>;

Event submit_adjusted(cl_command_queue queue, const Call& call, const Options& options, const Adjust& adjust);

}  // namespace kiln
