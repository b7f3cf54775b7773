#include "tile/tile.hpp"

#include <fmt/core.h>

#include <numeric>

namespace kiln {

TileLayout interleaved_layout(Builder& builder, const Value& item, int tile_rows, int tile_cols,
                              int item_rows, int item_cols, int vector) {
  const int down = tile_rows / item_rows;
  const int across = tile_cols / item_cols;
  Value row = item % down;
  Value col = item / down;
  if (down % 8 == 0 && across % 4 == 0) {
    // Each 32 items cover 8 x 4 places, with neighbours sharing a row or a column. Local memory then serves
    // their vector loads in half the cycles.
    const Value block = item / 32;
    row = block % (down / 8) * 8 + item / 4 % 4 * 2 + item % 2;
    col = block / (down / 8) * 4 + item / 16 % 2 * 2 + item / 2 % 2;
  }
  const int col_run = std::gcd(item_cols, vector);
  return {{builder.let("item_row", row * vector), item_rows / vector, 1, vector, down * vector},
          {builder.let("item_col", col * col_run), item_cols, col_run, 1, across * col_run},
          vector};
}

Tile::Tile(Builder& builder, std::string_view name, Type type, TileLayout layout)
    : type_(type), layout_(std::move(layout)) {
  for (int col = 0; col < layout_.cols.count; ++col) {
    for (int row = 0; row < layout_.rows.count; ++row) {
      registers_.push_back(
          var(builder, fmt::format("{}{}_{}", name, row, col), filled(type, 0, layout_.width)));
    }
  }
}

Tile converted(Builder& builder, const Tile& tile, Type type) {
  if (type == tile.type()) return tile;
  Tile result(builder, "rounded", type, tile.layout());
  for (int col = 0; col < tile.layout().cols.count; ++col) {
    for (int row = 0; row < tile.layout().rows.count; ++row)
      assign(builder, result.at(row, col), convert(tile.at(row, col), type));
  }
  return result;
}

Number Tile::run(int bunch, int col) const {
  Numbers parts;
  for (int row = 0; row < layout_.rows.inner; ++row)
    parts.push_back(at(bunch * layout_.rows.inner + row, col));
  return join(parts);
}

}  // namespace kiln
