// What the host needs to know about a view.
#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "kiln/view.hpp"
#include "model/types.hpp"

namespace kiln {

/// No extent may exceed this, so that products of an extent and a tile size never overflow.
inline constexpr Index max_extent = Index{1} << 48;

constexpr bool is_empty(const View& view) { return view.rows == 0 || view.cols == 0 || view.count == 0; }
constexpr bool is_packed(const View& view) { return view.row_growth != 0 || view.col_growth != 0; }
/// Some diagonals are not stored.
constexpr bool is_banded(const View& view) {
  return view.lower < view.rows - 1 || view.upper < view.cols - 1;
}
/// Every element is stored, and means what it says.
constexpr bool is_general(const View& view) { return !is_banded(view) && view.diagonal == Diagonal::stored; }

/// How many diagonals on each side of the main one are not zero by the view's structure.
struct Band {
  Index lower;
  Index upper;
};
constexpr Band nonzero_band(const View& view) {
  if (view.outside == Outside::zero) return {view.lower, view.upper};
  return {std::max(view.lower, view.upper), std::max(view.lower, view.upper)};
}
constexpr bool has_zeros(const View& view) {
  return nonzero_band(view).lower < view.rows - 1 || nonzero_band(view).upper < view.cols - 1;
}

/// The main diagonal is one edge of the stored ones.
constexpr bool is_triangle(const View& view) { return std::min(view.lower, view.upper) == 0; }

/// A mirror, or a diagonal that is not as stored. A block must then lie on the diagonal or to one side of it.
constexpr bool has_diagonal_rule(const View& view) {
  return view.outside != Outside::zero || view.diagonal != Diagonal::stored;
}

/// The transpose, conjugated if `hermitian`.
inline View mirror_image(const View& view, bool hermitian) {
  return hermitian ? view.transposed().conjugated() : view.transposed();
}

constexpr bool is_stored(const View& view, Index row, Index col) {
  return -view.lower <= col - row && col - row <= view.upper;
}

/// Where element (row, col) of the first item lies, in elements from the start of the buffer.
Index address(const View& view, Index row, Index col);

/// The lowest and highest element that a view stores, over its whole strided batch.
struct Footprint {
  Index first = 0;
  Index last = -1;
};

/// Empty if the view is. Addresses too large for an Index saturate, so that they fit no buffer.
Footprint footprint(const View& view);
/// With these offsets of the items, if there are any, in place of the batch stride.
Footprint footprint(const View& view, std::span<const Index> item_offsets);

/// The items [first, first + count) of a batch. A view with one item serves them all.
View items(const View& view, Index first, Index count);

/// For error messages.
std::string describe(const View& view);

}  // namespace kiln
