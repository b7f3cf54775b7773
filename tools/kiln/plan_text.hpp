// Plans and devices in words.
#pragma once

#include "request.hpp"

namespace kiln {

/// The distinct strategies of a plan's decisions, as KILN_STRATEGY would list them.
std::string chosen_strategies(const Plan& plan);

/// Why forced or tuned strategies were passed over. Empty if none was.
std::string refusals(const Plan& plan);

std::string describe(const Device& device);

}  // namespace kiln
