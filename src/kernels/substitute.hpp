// Triangular solves of one vector, by substitution.
#pragma once

#include "kernels/walk.hpp"

namespace kiln {

/// One work-item for each item of the batch: the CPU's solve, and the product that needs no scratch. The
/// views are a and x.
struct SerialTriangleSpec {
  Form a;
  Form x;
  std::uint8_t run = 1;
  bool solves = true;  // Else x = a x.
  /// Each column updates the rest of x. Otherwise each element is summed from its row, and stored only once.
  bool by_columns = false;
};
void generate(Builder& builder, const SerialTriangleSpec& spec);

/// A group solves `block` unknowns at a time, after subtracting the terms of those before them. The views are
/// a, x and, if chained, the counters of a Chain. The integer is the number of blocks.
struct BlockSolveSpec {
  std::uint16_t block = 32;
  std::uint16_t sharers = 1;  // Work-items for each row.
  Form a;
  Form x;
  /// Each block has a group of its own, which waits for the blocks before it. Needs feature_ptx.
  bool chained = false;
  std::uint8_t unused = 0;
};
void generate(Builder& builder, const BlockSolveSpec& spec);
Index local_bytes(const BlockSolveSpec& spec);

}  // namespace kiln
