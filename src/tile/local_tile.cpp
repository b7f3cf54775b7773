#include "tile/local_tile.hpp"

namespace kiln {

int LocalLayout::size() const {
  return planes * (k_contiguous ? extent * (depth + padding) : depth * (extent + padding));
}

Value LocalLayout::index(int plane, const Value& x, const Value& k) const {
  const Value& along = k_contiguous ? k : x;
  const Value& line = k_contiguous ? x : k;
  if (!swizzled)
    return line * ((k_contiguous ? depth : extent) + padding) + along + plane * (size() / planes);
  // Lines longer than 128 bytes are cut into strips, and each strip holds all its planes.
  const int lines = k_contiguous ? extent : depth;
  const Value strip = along / swizzled_line * planes + plane;
  return (strip * lines + line) * swizzled_line + (along % swizzled_line ^ line % 8 * 8);
}

Line LocalTile::line(const Axis& axis, int width, const Value& k) const {
  const bool scalars = width == 0;
  const Array mine = array.advanced("mine", axis.base);
  Line values;
  for (int plane = 0; plane < layout.planes; ++plane) {
    for (int index = 0; index < axis.count; index += axis.inner) {
      const Number loaded = mine.load(layout.index(plane, axis.offset(index), k),
                                       scalars ? axis.inner : width, true);
      append(values, plane * components(layout.type), loaded, scalars);
    }
  }
  return values;
}

}  // namespace kiln
