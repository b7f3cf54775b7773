// Tiles in registers. They exist only while generating: a kernel sees separate variables.
#pragma once

#include "emit/number.hpp"

namespace kiln {

/// Where a work-item's registers lie along one dimension of its group's tile.
struct Axis {
  Value base;     // The position of register 0.
  int count = 1;  // Registers.
  int inner = 1;  // This many registers follow one another, `inner_stride` apart...
  int inner_stride = 1;
  int outer_stride = 1;  // ...and such bunches lie this far apart.

  [[nodiscard]] Value offset(const Value& index) const {
    return index % inner * inner_stride + index / inner * outer_stride;
  }
};

/// Which elements of a group's tile one work-item holds. Each register is `width` consecutive rows.
struct TileLayout {
  Axis rows;
  Axis cols;
  int width = 1;

  /// The consecutive rows in one bunch of registers.
  [[nodiscard]] int run() const { return width * rows.inner; }
};

/// Work-items take turns along both dimensions in runs of `vector`, so that neighbours touch neighbouring
/// memory. `item` numbers the work-items that share the tile.
TileLayout interleaved_layout(Builder& builder, const Value& item, int tile_rows, int tile_cols,
                              int item_rows, int item_cols, int vector);

class Tile {
 public:
  /// Declares the registers, filled with zero.
  Tile(Builder& builder, std::string_view name, Type type, TileLayout layout);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] const TileLayout& layout() const { return layout_; }
  [[nodiscard]] const Number& at(int row, int col) const {
    return registers_.at(col * layout_.rows.count + row);
  }
  /// Bunch `bunch` of column `col` as one vector.
  [[nodiscard]] Number run(int bunch, int col) const;

 private:
  Type type_;
  TileLayout layout_;
  Numbers registers_;
};

/// The same tile in another precision.
Tile converted(Builder& builder, const Tile& tile, Type type);

}  // namespace kiln
