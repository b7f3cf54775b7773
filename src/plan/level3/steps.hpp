// The launches of a product whose strategy is settled and whose scratch fits.
#pragma once

#include "plan/level3/route.hpp"

namespace kiln {

void launch_product(Planner& planner, const Product& product, const Strategy& strategy);

/// c = beta c, through the output stage.
void launch_scaling(Planner& planner, const Product& product);

/// Copies `source` into scratch, as a general matrix of the same type and orientation.
View copy_to_scratch(Planner& planner, const View& source);
Index copy_bytes(const View& source);

}  // namespace kiln
