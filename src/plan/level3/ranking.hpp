// Chooses a product's strategy, and how to deal its work to the device, by estimating the time.
#pragma once

#include "plan/level3/product.hpp"

namespace kiln {

Strategy choose_matmul(Planner& planner, const Product& product);

struct Division {
  Index splits = 1;  // Of K.
  /// If not zero, only this many last columns split K. They are the tiles that would leave most of the device
  /// idle in a last wave.
  Index tail_cols = 0;
};
Division divide_work(const Planner& planner, const Product& product, const Strategy& strategy);

/// The rows and columns of c in one unit of work.
std::pair<Index, Index> tile_size(const Device& device, const Product& product, const Strategy& strategy,
                                  Index splits);

}  // namespace kiln
