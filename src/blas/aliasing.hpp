// Finds the operands of a call that share memory.
#pragma once

#include "model/operation.hpp"
#include "model/overlap.hpp"

namespace kiln {

/// Where a buffer's first byte lies. Sub-buffers share their parent's `whole`. That of buffers in the
/// program's own memory is null, and their `base` is an address.
struct Origin {
  Memory whole = nullptr;
  Index base = 0;
};

/// For each of a call's views, by its number. Empty for those that the call does not touch.
using Origins = std::array<std::optional<Origin>, most_views>;

/// An axis of a batch besides the call's own, with a stride for each operand.
struct BatchAxis {
  Index size = 1;
  std::array<Index, 5> strides{};
};

/// Refuses outputs that share an element. Returns a bit for each input that an output overlaps, unless the
/// call reads each such element only to write that one.
std::uint32_t find_overwritten(const Call& call, const Origins& origins, std::span<const BatchAxis> axes);

/// The axes as operand `index` sees them.
std::vector<GridAxis> repeats_of(std::span<const BatchAxis> axes, std::size_t index);

}  // namespace kiln
