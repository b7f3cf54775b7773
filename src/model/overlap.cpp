#include "model/overlap.hpp"

#include <cstdlib>
#include <numeric>

namespace kiln {
namespace {

/// The steps that one question may take, and what it costs in steps to set up a search.
constexpr Index most_steps = Index{1} << 18;
constexpr Index steps_to_set_up = 32;

Index floor_div(Index value, Index divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }

/// The distances from the elements of one grid to those of another.
class Distances {
 public:
  Distances(const Grid& a, const Grid& b)
      : least_(b.origin - a.origin - (a.width - 1)), slack_(a.width + b.width - 2) {
    for (const GridAxis& axis : a.axes) add(axis.size - 1, -axis.stride);
    for (const GridAxis& axis : b.axes) add(axis.size - 1, axis.stride);
    std::sort(terms_.begin(), terms_.end(), [](const Term& x, const Term& y) { return x.stride < y.stride; });
    Index divisor = 0;
    for (Term& term : terms_) {
      term.reach_below = reach_;
      term.divisor = divisor = std::gcd(divisor, term.stride);
      reach_ += term.stride * term.most;
    }
  }

  /// The grids can meet only if the second moves by at least the first of these, and at most the second.
  [[nodiscard]] Footprint shifts() const { return {-least_ - slack_ - reach_, -least_}; }

  /// Whether they meet when the second has moved by `shift`.
  bool meet(Index shift, Index& steps_left) const {
    return shift >= shifts().first && shift <= shifts().last &&
           has_sum(terms_.size(), -least_ - shift, steps_left);
  }

 private:
  struct Term {
    Index stride;
    Index most;
    Index reach_below = 0;  // The largest sum of the terms with shorter strides.
    Index divisor = 0;      // Of this stride and the shorter ones.
  };

  void add(Index most, Index stride) {
    if (most == 0 || stride == 0) return;
    if (stride < 0) least_ += most * stride;
    const auto same = std::find_if(terms_.begin(), terms_.end(),
                                   [&](const Term& term) { return term.stride == std::abs(stride); });
    if (same == terms_.end()) return terms_.push_back({std::abs(stride), most});
    same->most += most;
  }

  /// Whether the first `count` terms can add up to `high`, or to at most the slack less.
  bool has_sum(std::size_t count, Index high, Index& steps_left) const {
    if (count == 0 || --steps_left < 0) return true;
    const Term& term = terms_[count - 1];
    if (high % term.divisor > slack_) return false;
    const Index fewest = std::max<Index>(0, -floor_div(term.reach_below + slack_ - high, term.stride));
    for (Index times = std::min(term.most, high / term.stride); times >= fewest; --times) {
      if (has_sum(count - 1, high - times * term.stride, steps_left)) return true;
    }
    return false;
  }

  std::vector<Term> terms_;
  Index least_;
  Index slack_;
  Index reach_ = 0;
};

bool is_empty(const Grid& grid) {
  return std::any_of(grid.axes.begin(), grid.axes.end(), [](const GridAxis& axis) { return axis.size == 0; });
}

/// Only the elements that lie in memory, with no empty lines at the edges.
View as_stored(View view) {
  if (view.diagonal == Diagonal::unit && is_triangle(view)) (view.upper == 0 ? view.upper : view.lower) = -1;
  view.outside = Outside::zero;
  view.diagonal = Diagonal::stored;
  if (const Footprint stored = footprint(view); stored.last < stored.first) return {};
  const Index row = std::max<Index>(0, -view.upper);
  const Index col = std::max<Index>(0, -view.lower);
  return view.block(row, col, std::min(view.rows, view.cols + view.lower) - row,
                    std::min(view.cols, view.rows + view.upper) - col);
}

bool has_fixed_strides(const View& view) {
  return (view.row_growth == 0 || view.rows <= 2) && (view.col_growth == 0 || view.cols <= 2);
}

bool is_grid(const View& view) { return has_fixed_strides(view) && !is_banded(view); }

/// A grid that holds all of one item, in elements: its rectangle, or all that a narrow band spans.
Grid item_hull(const View& view) {
  if (has_fixed_strides(view) && view.lower + view.upper >= std::min(view.rows, view.cols) - 1)
    return {view.offset, 1, {{view.rows, view.row_stride}, {view.cols, view.col_stride}}};
  const Footprint span = footprint(view.batched(1, 0));
  return {span.first, span.last - span.first + 1};
}

/// In bytes, and without any listed offsets.
Grid hull(const Located& located) {
  const View& view = located.view;
  Grid grid = item_hull(view);
  if (located.item_offsets.empty()) grid.axes.push_back({view.count, view.batch_stride});
  grid.axes.insert(grid.axes.end(), located.repeats.begin(), located.repeats.end());
  const Index size = bytes_of(view.type);
  for (GridAxis& axis : grid.axes) axis.stride *= size;
  return {located.base + grid.origin * size, grid.width * size, std::move(grid.axes)};
}

std::vector<Index> sorted_offsets(std::span<const Index> offsets, Index scale) {
  std::vector<Index> sorted(std::max<std::size_t>(offsets.size(), 1));
  std::transform(offsets.begin(), offsets.end(), sorted.begin(),
                 [&](Index offset) { return offset * scale; });
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

bool hulls_meet(const Located& a, const Located& b, Index& steps_left) {
  const Distances distances(hull(a), hull(b));
  const std::vector<Index> others = sorted_offsets(b.item_offsets, bytes_of(b.view.type));
  steps_left -= steps_to_set_up + std::ssize(a.item_offsets) + std::ssize(b.item_offsets);
  for (const Index own : sorted_offsets(a.item_offsets, bytes_of(a.view.type))) {
    for (auto other = std::lower_bound(others.begin(), others.end(), own + distances.shifts().first);
         other != others.end() && *other - own <= distances.shifts().last; ++other) {
      if (distances.meet(*other - own, steps_left)) return true;
    }
  }
  return false;
}

/// Where the hulls meet, a view that does not fill its hull is taken in halves.
bool meet(Located a, Located b, Index& steps_left) {
  a.view = as_stored(a.view);
  b.view = as_stored(b.view);
  if (is_empty(a.view) || is_empty(b.view) || !hulls_meet(a, b, steps_left)) return false;
  const auto doubt = [](const View& view) { return is_grid(view) ? 0 : std::max(view.rows, view.cols); };
  if (doubt(a.view) < doubt(b.view)) std::swap(a, b);
  if (is_grid(a.view) || steps_left < 0) return true;
  const View whole = a.view.rows > a.view.cols ? a.view.transposed() : a.view;
  const Index half = whole.cols / 2;
  a.view = whole.block(0, 0, whole.rows, half);
  if (meet(a, b, steps_left)) return true;
  a.view = whole.block(0, half, whole.rows, whole.cols - half);
  return meet(a, b, steps_left);
}

/// Whether two elements meet that differ along an axis from `first_axis` on.
bool repeats_along(const Grid& grid, std::size_t first_axis) {
  for (std::size_t axis = first_axis; axis < grid.axes.size(); ++axis) {
    if (grid.axes[axis].size <= 1) continue;
    Grid first = grid;
    Grid rest = grid;
    first.axes[axis].size = 1;
    --rest.axes[axis].size;
    rest.origin += grid.axes[axis].stride;
    if (overlap(first, rest)) return true;
  }
  return false;
}

/// The usual case, which takes no allocation: each stride steps over all that the shorter ones reach.
bool nests(const View& view) {
  std::array<GridAxis, 3> axes{
      {{view.rows, view.row_stride}, {view.cols, view.col_stride}, {view.count, view.batch_stride}}};
  for (GridAxis& axis : axes) axis.stride = std::abs(axis.stride);
  std::sort(axes.begin(), axes.end(), [](auto x, auto y) { return x.stride < y.stride; });
  Index reach = 0;
  for (const GridAxis& axis : axes) {
    if (axis.size > 1 && axis.stride <= reach) return false;
    reach += (axis.size - 1) * axis.stride;
  }
  return true;
}

}  // namespace

bool overlap(const Grid& a, const Grid& b) {
  Index steps_left = most_steps;
  return !is_empty(a) && !is_empty(b) && Distances(a, b).meet(0, steps_left);
}

bool overlap(const Located& a, const Located& b) {
  // A list earns a few steps for each of its items.
  Index steps_left = most_steps + 8 * (std::ssize(a.item_offsets) + std::ssize(b.item_offsets));
  return meet(a, b, steps_left);
}

bool overlaps_itself(const Grid& grid) { return repeats_along(grid, 0); }

bool overlaps_itself(const View& view, std::span<const Index> item_offsets,
                     std::span<const GridAxis> repeats) {
  const bool one_grid = item_offsets.empty() && repeats.empty();
  if (is_empty(view) || (one_grid && (is_grid(view) ? nests(view) : view.count == 1))) return false;
  const View stored = as_stored(view);
  if (is_empty(stored)) return false;
  Grid grid = item_hull(stored);
  const std::size_t first_axis = is_grid(stored) ? 0 : grid.axes.size();
  if (item_offsets.empty()) grid.axes.push_back({view.count, view.batch_stride});
  grid.axes.insert(grid.axes.end(), repeats.begin(), repeats.end());
  if (repeats_along(grid, first_axis)) return true;

  const Distances distances(grid, grid);
  const std::vector<Index> sorted = sorted_offsets(item_offsets, 1);
  for (auto low = sorted.begin(); low != sorted.end(); ++low) {
    for (auto high = low + 1; high != sorted.end() && *high - *low <= distances.shifts().last; ++high) {
      if (Index steps_left = most_steps; distances.meet(*high - *low, steps_left)) return true;
    }
  }
  return false;
}

}  // namespace kiln
