// Chooses a product's strategy, and how to deal its work to the device, by estimating the time.
#pragma once

#include "plan/level3/estimate.hpp"

namespace kiln {

Strategy choose_matmul(Planner& planner, const Product& product);

Division divide_work(const Planner& planner, const Product& product, const Strategy& strategy);

/// The rows and columns of c in one unit of work.
std::pair<Index, Index> tile_size(const Device& device, const Product& product, const Strategy& strategy,
                                  Index splits);

}  // namespace kiln
