// A factor's tile in local memory: `extent` rows of the result by `depth` values of K, in one or more planes.
#pragma once

#include "tile/array.hpp"
#include "tile/product.hpp"

namespace kiln {

/// The tile owns its arrangement in memory; everything else asks it for an index.
struct LocalLayout {
  /// 16-bit tiles that the tensor copy engine fills come in lines of 128 bytes.
  static constexpr int swizzled_line = 64;

  Type type = Type::f32;
  int extent = 0;
  int depth = 0;
  int planes = 1;
  bool k_contiguous = false;
  int padding = 0;        // Elements after each line, which keep work-items off each other's banks.
  bool swizzled = false;  // Instead of padding, 16-byte pieces of a line change places by its number.

  [[nodiscard]] int size() const;
  [[nodiscard]] int bytes() const { return size() * bytes_of(type); }
  [[nodiscard]] Value index(int plane, const Value& x, const Value& k) const;
};

struct LocalTile {
  Array array;
  LocalLayout layout;

  /// Line `k` for the registers of `axis`. With `width` 0, scalars; else vectors of that width.
  [[nodiscard]] Line line(const Axis& axis, int width, const Value& k) const;
};

}  // namespace kiln
