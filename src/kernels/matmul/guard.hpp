// Decides on the device whether floats can be multiplied as bfloat16 planes with no loss of range.
#pragma once

#include "kernels/matmul/specs.hpp"

namespace kiln::matmul {

/// Tracks the magnitudes that one work-item packs.
class RangeWatch {
 public:
  explicit RangeWatch(Builder& builder);
  void see(const Value& floats) const;
  /// Records in the factor's guard words how far the magnitudes stray from the range that is always safe.
  void report(ViewSlot factor) const;

 private:
  Builder& builder_;
  Value largest_;
  Value smallest_;
};

void clear_guard(Builder& builder);

/// Ends the kernel unless the verdict is the one that it runs for.
void obey_guard(Builder& builder, Guard guard);

}  // namespace kiln::matmul
