// The part of a view that a kernel is specialised on. Sizes, strides and diagonals stay arguments.
#pragma once

#include "model/view.hpp"

namespace kiln {

/// The index that walks through memory one element at a time.
enum class Contiguous : std::uint8_t { rows, cols, neither };

struct Form {
  Type type = Type::f32;
  Contiguous contiguous = Contiguous::rows;
  /// Runs of this many elements along the contiguous index are aligned if they start at a multiple of it.
  std::uint8_t aligned = 1;
  bool whole_elements = true;  // Complex elements lie at multiples of their size, not just of a part's.
  bool conjugate = false;
  bool banded = false;
  Outside outside = Outside::zero;
  Diagonal diagonal = Diagonal::stored;
  std::int8_t row_growth = 0;
  std::int8_t col_growth = 0;
  bool listed = false;

  [[nodiscard]] bool general() const { return !banded && diagonal == Diagonal::stored; }
  bool operator==(const Form&) const = default;
};

/// `aligned` is `run` if buffer, offset and strides all allow it, and otherwise 1: two variants, not many.
Form form_of(const View& view, int run = 1);

/// The elements of `type` in the widest access that GPUs have.
constexpr int widest_run(Type type) { return 16 / bytes_of(type); }

}  // namespace kiln
