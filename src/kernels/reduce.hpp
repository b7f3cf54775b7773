// The reduce family. Every sum and search has a fixed order, so that results repeat bit for bit.
#pragma once

#include "kernels/walk.hpp"

namespace kiln {

enum class ReduceStage : std::uint8_t {
  whole,    // One group reduces each item.
  partial,  // Each group leaves its state in scratch,
  final,    // and a second launch combines the states.
  fused,    // Both in one launch: the group that finishes last combines. Needs feature_ptx.
};

/// The 64-bit words of scratch that one group's state takes.
inline constexpr int reduce_state_words = 3;
/// Positions within one group's part have 32 bits.
inline constexpr Index longest_reduce_part = Index{1} << 30;

/// The views are x, y, the result, the states and one counter for each item. The integers are the groups for
/// each item, the elements for each group, and the index of the first element.
struct ReduceSpec {
  Walk walk;
  Operation operation = Operation::dot;
  ReduceStage stage = ReduceStage::whole;
  Form x;
  Form y;
  Form result;
  std::uint8_t unused = 0;
};
void generate(Builder& builder, const ReduceSpec& spec);

constexpr bool is_search(Operation operation) {
  return operation >= Operation::amax && operation <= Operation::min;
}

}  // namespace kiln
