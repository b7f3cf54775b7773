// The one description of an operand. Matrix<T> and Vector<T> are typed wrappers around it.
#pragma once

#include <string_view>

#include "kiln/types.hpp"

namespace kiln {

/// What a matrix holds beyond its stored diagonals.
enum class Outside : std::uint8_t { zero, mirror, conjugate_mirror };

/// Whose memory a view describes. Callers pass only `caller`; the others are used inside plans.
enum class Home : std::uint8_t { caller, scratch, constants, counters, image };

/// Element (i, j) of item t lies at offset + i * row_stride + j * col_stride + t * batch_stride, counted in
/// elements. It is stored if -lower <= j - i <= upper. A vector is a matrix with one column.
struct KILN_API View {
  static constexpr Index unbounded = Index{1} << 61;

  Memory buffer = nullptr;
  Index offset = 0;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;
  Index count = 1;  // Items in the batch. An input with one item serves every item of a call.
  Index batch_stride = 0;
  Index lower = unbounded;
  Index upper = unbounded;
  Type type = Type::f32;
  bool conjugate = false;
  Outside outside = Outside::zero;
  Diagonal diagonal = Diagonal::stored;
  // Packed storage: the stride changes by this much from each row, or column, to the next.
  std::int8_t row_growth = 0;
  std::int8_t col_growth = 0;
  // Kiln sets the rest while it checks and plans a call.
  Home home = Home::caller;
  std::uint8_t buffer_alignment = 128;  // Bytes.
  Index offset_list = -1;               // Where the plan's constants list one more offset for each item.

  // These throw if a leading dimension is too short or a size is out of range; `name` goes in the message.
  static View dense(Type type, Memory buffer, Index rows, Index cols, Layout layout, Index ld, Index offset,
                    std::string_view name = "matrix");
  static View banded(Type type, Memory buffer, Index rows, Index cols, Index lower, Index upper,
                     Layout layout, Index ld, Index offset, std::string_view name = "matrix");
  static View packed(Type type, Memory buffer, Index n, Triangle triangle, Layout layout, Index offset,
                     std::string_view name = "matrix");
  /// As in BLAS, `offset` is the lowest address: with a negative increment, element 0 lies at the far end.
  static View vector(Type type, Memory buffer, Index size, Index increment, Index offset,
                     std::string_view name = "vector");

  [[nodiscard]] View transposed() const;
  [[nodiscard]] View conjugated() const;
  /// Keeps one triangle of what is stored, and says what lies beyond it and on the diagonal.
  [[nodiscard]] View triangle(Triangle kept, Outside beyond, Diagonal on_diagonal) const;
  /// A sub-matrix. With a mirror or a rule for the diagonal, it must lie on the diagonal or to one side.
  [[nodiscard]] View block(Index row, Index col, Index block_rows, Index block_cols) const;
  [[nodiscard]] View batched(Index items, Index stride) const;

  bool operator==(const View&) const = default;
};

}  // namespace kiln
