// A factor's tile in local memory: `extent` rows of the result by `depth` values of K, in one or more planes.
#pragma once

#include "tile/array.hpp"
#include "tile/product.hpp"

namespace kiln {

/// The tile owns its arrangement in memory; everything else asks it for an index.
struct LocalLayout {
  /// Local memory's banks repeat after this many bytes.
  static constexpr int bank_bytes = 128;
  /// The tensor copy engine cuts the lines of a 16-bit tile into strips this long, and swizzles them itself.
  static constexpr int strip = 64;

  Type type = Type::f32;
  int extent = 0;
  int depth = 0;
  int planes = 1;
  bool k_contiguous = false;
  // Three ways to keep work-items that read down the lines off each other's banks. Asynchronous copies run at
  // half speed into padded lines, so tensor-core tiles use the other two.
  int padding = 0;  // Elements after each line.
  int swizzle = 0;  // Pieces of this many elements change places within a line, by the line's number.
  bool in_strips = false;

  [[nodiscard]] int size() const;
  [[nodiscard]] int bytes() const { return size() * bytes_of(type); }
  [[nodiscard]] Value index(int plane, const Value& x, const Value& k) const;

  /// An index as a part that few accesses differ in, and a constant that fits in the instruction.
  struct Place {
    Value base;
    int offset;
  };
  /// index(plane, x + more_x, k + more_k).
  [[nodiscard]] Place place(int plane, const Value& x, const Value& k, int more_x, int more_k) const;
};

struct LocalTile {
  Array array;
  LocalLayout layout;

  /// For inline PTX.
  [[nodiscard]] Value address(const LocalLayout::Place& place) const {
    return array.address(place.base) + place.offset * bytes_of(layout.type);
  }
  /// Line `k` for the registers of `axis`. With `width` 0, scalars; else vectors of that width.
  [[nodiscard]] Line line(const Axis& axis, int width, const Value& k) const;
};

}  // namespace kiln
