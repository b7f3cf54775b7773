#include "kernels/matmul/work.hpp"

namespace kiln::matmul {
namespace {

// Groups that run together cover a block of tiles this high, whose factors stay in the cache.
constexpr int band_height = 8;

Value extent(Builder& builder, ViewSlot slot, Binding::Source source, const char* name) {
  return builder.parameter({source, slot, builder.index_base(), 1, name});
}

Value splits(Builder& builder) { return builder.integer("splits", integer_splits); }

Value has_order(Builder& builder, Order order) {
  return unequal(builder.integer("order", integer_order) & order, 0);
}

Region tile_region(Builder& builder, const Value& tile, const Value& down, const Value& across,
                   const Value& rows, const Value& cols) {
  const Value by_cols = builder.let("by_cols", has_order(builder, order_by_cols));
  // A triangle folds into a rectangle: its far corner turns round and fills the gap above the diagonal.
  const Value folded = builder.let("folded", has_order(builder, order_folded));
  const Value extra = builder.let("extra_line", choose(folded, 1 - down % 2, 0));
  const Value lines = builder.let("lines", choose(by_cols, across, down) + extra);
  const Value band_tiles =
      builder.let("band_tiles", choose(folded, (down + 1) / 2, choose(by_cols, down, across)) * band_height);
  const Value band = builder.let("band", tile / band_tiles * band_height);
  const Value height = builder.let("height", min(lines - band, band_height));
  const Value within = builder.let("within", tile % band_tiles);
  const Value forwards = builder.let("forwards", band + within % height);
  const Value place = builder.let("place", within / height);
  const Value turned = builder.let("turned", folded && forwards < place + extra);
  const Value line = builder.let("line", choose(turned || has_order(builder, order_backwards),
                                                lines - extra - 1 - forwards, forwards - extra));
  const Value along = builder.let("along", choose(turned, down - extra - place, place));
  return {builder.let("tile_row", choose(by_cols, along, line) * rows),
          builder.let("tile_col", choose(by_cols, line, along) * cols), rows, cols};
}

}  // namespace

Value work_count(Builder& builder) { return builder.integer("works", integer_works); }

Range nonzero_range(Builder& builder, const Region& region, const Range& range) {
  const Value begin = max(region.row - builder.integer("a_zero_below", integer_a_lower),
                          region.col - builder.integer("b_zero_below", integer_b_lower));
  const Value end = min(region.row + region.rows + builder.integer("a_zero_above", integer_a_upper),
                        region.col + region.cols + builder.integer("b_zero_above", integer_b_upper));
  return {builder.let("nonzero_begin", max(begin, range.begin)),
          builder.let("nonzero_end", min(end, range.end))};
}

Work::Work(Builder& builder, const ProductSpec& spec, std::string_view activations, const Value& number,
           const Value& tile_rows, const Value& tile_cols)
    : builder_(builder),
      spec_(spec),
      tiles_down_(builder.let(
          "tiles_down", divide_up(extent(builder, view_c, Binding::Source::rows, "c_rows"), tile_rows))),
      tiles_across_(builder.let(
          "tiles_across", divide_up(extent(builder, view_c, Binding::Source::cols, "c_cols"), tile_cols))),
      tiles_(builder.let("tiles", choose(has_order(builder, order_folded),
                                         tiles_down_ * (tiles_down_ + 1) / 2, tiles_down_ * tiles_across_))),
      c_item_(builder.let("c_item", number / tiles_)),
      item(builder.let("item", c_item_ / splits(builder))),
      output(builder, spec.output, activations, item, c_item_),
      region(tile_region(builder, builder.let("tile", number - c_item_ * tiles_), tiles_down_, tiles_across_,
                         tile_rows, tile_cols)) {
  // With alpha zero the factors are never read.
  const Value depth =
      choose(is_zero(output.alpha()), 0, extent(builder, view_a, Binding::Source::cols, "a_cols"));
  const Range nonzero = nonzero_range(builder, region, {0, depth});
  const int step = spec.strategy.pipeline == Pipeline::panels ? spec.strategy.vector : spec.strategy.tile_k;
  const Value first = builder.let("k_first", nonzero.begin / step * step);
  const Value stretch =
      builder.let("k_stretch", divide_up(max(nonzero.end - first, 0), splits(builder) * step) * step);
  k.begin = builder.let("k_begin", first + (c_item_ - item * splits(builder)) * stretch);
  k.end = builder.let("k_end", min(k.begin + stretch, nonzero.end));
}

Operand Work::factor(ViewSlot slot) const {
  Form form = slot == view_a ? spec_.a : spec_.b;
  form.conjugate = false;
  return {builder_, slot == view_a ? "a" : "b", slot, form, false, item};
}

Number Work::element(ViewSlot slot, const Value& x, const Value& line) const {
  const Number stored = factor(slot).read(x, line);
  return (slot == view_a ? spec_.a : spec_.b).conjugate ? conj(stored) : stored;
}

Value Work::end_of_steps(const Range& range) const {
  if (spec_.strategy.pipeline == Pipeline::panels) return range.end;
  return min(divide_up(range.end, spec_.strategy.tile_k) * spec_.strategy.tile_k,
             extent(builder_, view_a, Binding::Source::cols, "a_cols"));
}

Terms Work::terms() const {
  return {spec_.type, spec_.a.conjugate, spec_.b.conjugate, spec_.strategy.bf16x3};
}

Placement Work::placement(bool moved_inside) const {
  Placement place{region.row,           region.col, region.row, region.col, spec_.strategy.tile_m,
                  spec_.strategy.tile_n};
  if (!moved_inside) return place;
  const auto moved = [&](const char* name, const Value& own, const Value& size, int tile) {
    return builder_.let(name, max(min(own, size - tile), 0));
  };
  place.row = moved("row", region.row, extent(builder_, view_a, Binding::Source::rows, "a_rows"), place.rows);
  place.col = moved("col", region.col, extent(builder_, view_b, Binding::Source::rows, "b_rows"), place.cols);
  return place;
}

}  // namespace kiln::matmul
