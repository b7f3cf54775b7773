// Whether elements share memory. Interleaved views that share nothing are told apart by arithmetic on their
// strides, without visiting their elements.
#pragma once

#include <vector>

#include "model/view.hpp"

namespace kiln {

struct GridAxis {
  Index size = 1;
  Index stride = 0;
};

/// Elements that are `width` long, at `origin` plus any sum of steps along the axes.
struct Grid {
  Index origin = 0;
  Index width = 1;
  std::vector<GridAxis> axes{};
};

/// Where host memory lies, as a grid's origin. The top byte of a pointer may be a tag.
inline Index untagged_address(const void* pointer) {
  return static_cast<Index>(std::uint64_t{reinterpret_cast<std::uintptr_t>(pointer)} << 8 >> 8);
}

/// A view's stored elements as they lie in a larger memory.
struct Located {
  View view;
  Index base = 0;                         // Where the view's buffer starts, in bytes.
  std::span<const Index> item_offsets{};  // If not empty, these replace the batch stride.
  std::vector<GridAxis> repeats{};        // More axes of the batch, with strides in elements.
};

// These never miss an overlap. The question is NP-complete, so they also say yes where a millisecond or so
// of searching has not settled it.
bool overlap(const Grid& a, const Grid& b);
bool overlap(const Located& a, const Located& b);
bool overlaps_itself(const Grid& grid);
/// Exact for general matrices. The items of other views must keep clear of each other's gaps.
bool overlaps_itself(const View& view, std::span<const Index> item_offsets = {},
                     std::span<const GridAxis> repeats = {});

}  // namespace kiln
