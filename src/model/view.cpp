#include "model/view.hpp"

#include <fmt/core.h>

#include "kiln/error.hpp"

namespace kiln {
namespace {

__extension__ using Wide = __int128;

Index saturate(Wide value) {
  return static_cast<Index>(std::clamp<Wide>(value, -2 * Wide{View::unbounded}, 2 * Wide{View::unbounded}));
}

Wide wide_address(const View& view, Wide row, Wide col) {
  return view.offset + row * view.row_stride + col * view.col_stride +
         view.row_growth * (row * (row - 1) / 2) + view.col_growth * (col * (col - 1) / 2);
}

View sized(Type type, Memory buffer, Index rows, Index cols, Index offset, std::string_view name) {
  if (std::min(rows, cols) < 0 || std::max(rows, cols) > max_extent) {
    throw Error(Fault::dimension, fmt::format("{}: the size {} x {} is out of range", name, rows, cols),
                std::string(name));
  }
  if (offset < 0 || offset > View::unbounded) {
    throw Error(Fault::buffer_size, fmt::format("{}: the offset {} is out of range", name, offset),
                std::string(name));
  }
  return {.buffer = buffer, .offset = offset, .rows = rows, .cols = cols, .type = type};
}

template <class Flag>
bool is_first(Flag flag, std::string_view what, std::string_view name) {
  const auto value = static_cast<int>(flag);
  if (value <= 1) return value == 0;
  throw Error(Fault::value, fmt::format("{}: {} is not a {}", name, value, what), std::string(what));
}

bool is_column_major(Layout layout, std::string_view name) { return is_first(layout, "layout", name); }
bool is_lower(Triangle triangle, std::string_view name) { return is_first(triangle, "triangle", name); }

void check_leading_dimension(Index ld, Index least, std::string_view name) {
  if (ld >= least) return;
  throw Error(Fault::leading_dimension,
              fmt::format("{}: the leading dimension is {} but must be at least {}", name, ld, least),
              std::string(name));
}

}  // namespace

View View::dense(Type type, Memory buffer, Index rows, Index cols, Layout layout, Index ld, Index offset,
                 std::string_view name) {
  View view = sized(type, buffer, rows, cols, offset, name);
  const bool by_columns = is_column_major(layout, name);
  check_leading_dimension(ld, by_columns ? rows : cols, name);
  view.row_stride = by_columns ? 1 : ld;
  view.col_stride = by_columns ? ld : 1;
  return view;
}

View View::banded(Type type, Memory buffer, Index rows, Index cols, Index lower, Index upper, Layout layout,
                  Index ld, Index offset, std::string_view name) {
  View view = sized(type, buffer, rows, cols, offset, name);
  if (std::min(lower, upper) < 0 || std::max(lower, upper) > max_extent) {
    throw Error(
        Fault::dimension,
        fmt::format("{}: a band of {} lower and {} upper diagonals is out of range", name, lower, upper),
        std::string(name));
  }
  check_leading_dimension(ld, lower + upper + 1, name);
  const bool by_columns = is_column_major(layout, name);
  view.offset += by_columns ? upper : lower;
  view.row_stride = by_columns ? 1 : ld - 1;
  view.col_stride = by_columns ? ld - 1 : 1;
  view.lower = lower;
  view.upper = upper;
  return view;
}

View View::packed(Type type, Memory buffer, Index n, Triangle triangle, Layout layout, Index offset,
                  std::string_view name) {
  const bool by_columns = is_column_major(layout, name);
  const bool lines_grow = is_lower(triangle, name) != by_columns;
  View view = sized(type, buffer, n, n, offset, name);
  view.row_stride = 1;
  view.col_stride = lines_grow ? 1 : n - 1;
  view.col_growth = lines_grow ? 1 : -1;
  (lines_grow ? view.lower : view.upper) = 0;
  return by_columns ? view : view.transposed();
}

View View::vector(Type type, Memory buffer, Index size, Index increment, Index offset,
                  std::string_view name) {
  View view = sized(type, buffer, size, 1, offset, name);
  view.row_stride = increment;
  if (increment < 0 && size > 0) view.offset = saturate(offset - Wide{increment} * (size - 1));
  return view;
}

View View::transposed() const {
  View view = *this;
  std::swap(view.rows, view.cols);
  std::swap(view.row_stride, view.col_stride);
  std::swap(view.row_growth, view.col_growth);
  std::swap(view.lower, view.upper);
  return view;
}

View View::conjugated() const {
  View view = *this;
  view.conjugate = is_complex(type) && !conjugate;
  return view;
}

View View::triangle(Triangle kept, Outside beyond, Diagonal on_diagonal) const {
  View view = *this;
  Index& dropped = is_lower(kept, "matrix") ? view.upper : view.lower;
  dropped = std::min<Index>(dropped, 0);
  const bool real = !is_complex(type);
  view.outside = real && beyond == Outside::conjugate_mirror ? Outside::mirror : beyond;
  view.diagonal = real && on_diagonal == Diagonal::real ? Diagonal::stored : on_diagonal;
  return view;
}

View View::block(Index row, Index col, Index block_rows, Index block_cols) const {
  const auto refuse = [&](std::string_view reason) {
    return Error(Fault::dimension, fmt::format("the {} x {} block at ({}, {}) of a {} x {} matrix {}",
                                               block_rows, block_cols, row, col, rows, cols, reason));
  };
  if (std::min({row, col, block_rows, block_cols}) < 0 || block_rows > rows - row ||
      block_cols > cols - col) {
    throw refuse("does not lie inside it");
  }
  const bool above = col >= row + block_rows;
  const bool below = row >= col + block_cols;
  if (outside != Outside::zero && row != col && ((above && upper == 0) || (below && lower == 0))) {
    return mirror_image(block(col, row, block_cols, block_rows), outside == Outside::conjugate_mirror);
  }
  View view = *this;
  view.offset = address(*this, row, col);
  view.rows = block_rows;
  view.cols = block_cols;
  view.row_stride += row_growth * row;
  view.col_stride += col_growth * col;
  if (lower != unbounded) view.lower += col - row;
  if (upper != unbounded) view.upper -= col - row;
  if (above || below) {
    view.outside = Outside::zero;
    view.diagonal = Diagonal::stored;
  } else if ((outside != Outside::zero && (row != col || block_rows != block_cols)) ||
             (diagonal != Diagonal::stored && row != col)) {
    throw refuse("cuts across its diagonal");
  }
  return view;
}

View View::batched(Index items, Index stride) const {
  View view = *this;
  view.count = items;
  view.batch_stride = stride;
  return view;
}

Index address(const View& view, Index row, Index col) { return saturate(wide_address(view, row, col)); }

Footprint footprint(const View& view) {
  if (is_empty(view)) return {};
  const Wide reach = Wide{view.count - 1} * view.batch_stride;
  if (!is_banded(view) && !is_packed(view)) {
    Wide first = view.offset;
    Wide last = first;
    for (const Wide step :
         {Wide{view.rows - 1} * view.row_stride, Wide{view.cols - 1} * view.col_stride, reach}) {
      (step < 0 ? first : last) += step;
    }
    return {saturate(first), saturate(last)};
  }
  const Index first_col = std::max<Index>(0, -view.lower);
  const Index last_col = std::min(view.cols - 1, view.rows - 1 + view.upper);
  if (first_col > last_col || -view.lower > view.upper) return {};
  // The stored elements form a convex polygon, so the extreme addresses lie at its corners.
  Wide first = wide_address(view, std::max<Index>(0, first_col - view.upper), first_col);
  Wide last = first;
  for (const Index corner : {first_col, last_col, view.upper, view.rows - 1 - view.lower}) {
    const Index col = std::clamp(corner, first_col, last_col);
    for (const Index row :
         {std::max<Index>(0, col - view.upper), std::min(view.rows - 1, col + view.lower)}) {
      const Wide at = wide_address(view, row, col);
      first = std::min(first, at);
      last = std::max(last, at);
    }
  }
  return {saturate(first + std::min<Wide>(reach, 0)), saturate(last + std::max<Wide>(reach, 0))};
}

Footprint footprint(const View& view, std::span<const Index> item_offsets) {
  if (item_offsets.empty()) return footprint(view);
  const Footprint one = footprint(view.batched(1, 0));
  const auto [low, high] = std::minmax_element(item_offsets.begin(), item_offsets.end());
  return {one.first + *low, one.last + *high};
}

View items(const View& view, Index first, Index count) {
  if (view.count == 1) return view;
  View part = view;
  part.count = count;
  if (view.offset_list >= 0) {
    part.offset_list += first;
  } else {
    part.offset += first * view.batch_stride;
  }
  return part;
}

std::string describe(const View& view) {
  std::string text = view.cols == 1 ? fmt::format("{} {} elements, increment {}", view.rows,
                                                  name_of(view.type), view.row_stride)
                                    : fmt::format("{} x {} {}, strides {} and {}", view.rows, view.cols,
                                                  name_of(view.type), view.row_stride, view.col_stride);
  text += fmt::format(", offset {}", view.offset);
  if (view.count != 1) text += fmt::format(", {} items {} apart", view.count, view.batch_stride);
  return text;
}

}  // namespace kiln
