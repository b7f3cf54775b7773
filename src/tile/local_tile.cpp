#include "tile/local_tile.hpp"

#include <numeric>

namespace kiln {

int LocalLayout::size() const {
  return planes * (k_contiguous ? extent * (depth + padding) : depth * (extent + padding));
}

Value LocalLayout::index(int plane, const Value& x, const Value& k) const {
  Value along = k_contiguous ? k : x;
  const Value& line = k_contiguous ? x : k;
  const int length = k_contiguous ? depth : extent;
  if (in_strips)
    return ((along / strip * planes + plane) * (k_contiguous ? extent : depth) + line) * strip +
           along % strip;
  if (swizzle != 0) {
    const int banks = bank_bytes / bytes_of(type);
    const int span = std::gcd(length, banks);
    along = along ^ line / (banks / span) % std::max(1, span / swizzle) * swizzle;
  }
  return line * (length + padding) + along + plane * (size() / planes);
}

LocalLayout::Place LocalLayout::place(int plane, const Value& x, const Value& k, int more_x,
                                      int more_k) const {
  // The swizzle repeats after these distances.
  const int banks = bank_bytes / bytes_of(type);
  const int along_period = swizzle == 0 ? 1 : banks;
  const int line_period = swizzle == 0 ? 1 : banks / swizzle;
  const int odd_x = more_x % (k_contiguous ? line_period : along_period);
  const int odd_k = more_k % (k_contiguous ? along_period : line_period);
  return {index(0, x + odd_x, k + odd_k),
          static_cast<int>(index(plane, more_x - odd_x, more_k - odd_k).constant().value_or(0))};
}

Line LocalTile::line(const Axis& axis, int width, const Value& k) const {
  const bool scalars = width == 0;
  const Array mine = array.advanced("mine", axis.base);
  Line values;
  for (int plane = 0; plane < layout.planes; ++plane) {
    for (int index = 0; index < axis.count; index += axis.inner) {
      const Number loaded =
          mine.load(layout.index(plane, axis.offset(index), k), scalars ? axis.inner : width, true);
      append(values, plane * components(layout.type), loaded, scalars);
    }
  }
  return values;
}

}  // namespace kiln
