// Packing resolves any structure, stride or misalignment into a dense matrix, bfloat16 planes or an image.
#include <fmt/core.h>

#include "kernels/matmul/guard.hpp"
#include "tile/copy.hpp"

namespace kiln::matmul {
namespace {

void store_planes(const Operand& copy, const Value& index, const Number& elements, const RangeWatch& watch) {
  Builder& builder = copy.builder();
  const int count = elements.complex() ? 2 : 1;
  const Value plane_stride = copy.col_stride() / (bf16_planes * count);
  for (int component = 0; component < count; ++component) {
    Value rest = builder.let("whole", elements.part(component));
    watch.see(rest);
    for (int plane = 0; plane < bf16_planes; ++plane) {
      // Each subtraction is exact, and leaves the last plane with no more bits than it can hold.
      const Value part = plane + 1 < bf16_planes ? builder.let("part", round_to_bfloat16(rest)) : rest;
      copy.array().store_bits(index + plane_stride * (plane * count + component),
                              convert(reinterpret(part, Base::u32) >> 16, Base::u16), true);
      if (plane + 1 < bf16_planes) rest = builder.let("rest", rest - part);
    }
  }
}

/// A texel cannot be written in part, so its elements are gathered first.
void store_texel(const Operand& source, const Value& row, const Value& col, int run) {
  Builder& builder = source.builder();
  Values scalars;
  for (int index = 0; index < run; ++index) {
    const Number element = source.read(row + index, col, row + index < source.rows());
    scalars.push_back(element.re);
    if (element.complex()) scalars.push_back(element.im);
  }
  const Value position = join({convert(row / run, Base::i32), convert(col, Base::i32)});
  builder.run(call("write_imageui",
                   {builder.image("image", view_c, true), position, reinterpret(join(scalars), Base::u32)}));
}

void pack(Builder& builder, const PackSpec& spec, ViewSlot factor, const Value& group) {
  const ViewSlot target = factor == view_a ? view_c : view_bias;
  const std::string prefix = factor == view_a ? "" : "b_";
  const Value rows =
      builder.parameter({Binding::Source::rows, target, builder.index_base(), 1, prefix + "copy_rows"});
  const Value cols =
      builder.parameter({Binding::Source::cols, target, builder.index_base(), 1, prefix + "copy_cols"});
  const Value tiles_down = builder.let("tiles_down", divide_up(rows, spec.tile_rows()));
  const Value tiles_across = builder.let("tiles_across", divide_up(cols, spec.tile_cols()));
  const Value item = builder.let("item", group / (tiles_down * tiles_across));
  const Value tile = builder.let("tile", group - item * tiles_down * tiles_across);
  const Value first_row =
      builder.let("first_row", tile % tiles_down * spec.tile_rows() + builder.item() % spec.down * spec.run);
  const Value col =
      builder.let("col", tile / tiles_down * spec.tile_cols() + builder.item() / spec.down * spec.count);
  builder.return_if(first_row >= rows || col >= cols);

  const Operand source(builder, prefix + "source", factor, spec.source, false, item);
  if (spec.packing == Packing::image) return store_texel(source, first_row, col, spec.run);
  const Operand copy(builder, prefix + "copy", target,
                     {.type = spec.type, .aligned = static_cast<std::uint8_t>(widest_run(spec.type))}, true,
                     item);
  std::optional<RangeWatch> watch;
  if (spec.packing == Packing::planes) watch.emplace(builder);
  const auto pack_block = [&](const Value& row) {
    read_block(source, row, col, spec.run, spec.count,
               [&](const Value& i, const Value& j, const Number& elements) {
                 // Whole blocks lie inside the copy, and only they have constant columns.
                 builder.when(j.constant() ? Value::truth(true) : col + j < cols, [&] {
                   if (!watch) return copy.store(row + i, col + j, elements, builder.group_size() > 1);
                   store_planes(copy, builder.let("at", copy.index(row + i, col + j)), elements, *watch);
                 });
               });
  };
  if (spec.passes == 1) {
    pack_block(first_row);
  } else {
    builder.loop("row", first_row, min(first_row + spec.tile_rows(), rows), spec.run * spec.down, pack_block,
                 Builder::rolled);
  }
  if (watch) watch->report(factor);
}

void start(Builder& builder, const PackSpec& spec) {
  builder.start(fmt::format("pack_{}", name_of(spec.source.type)), spec.down * spec.across);
  if (spec.passes > 1) builder.target_cpu(Builder::Lanes::in_order);
}

}  // namespace

void generate(Builder& builder, const PackSpec& spec) {
  start(builder, spec);
  pack(builder, spec, view_a, builder.group());
}

void generate(Builder& builder, const PackBothSpec& spec) {
  start(builder, spec.a);
  const Value beyond_a =
      builder.let("beyond_a", builder.group() - builder.integer("a_groups", integer_works));
  builder.when(
      beyond_a < 0, [&] { pack(builder, spec.a, view_a, builder.group()); },
      [&] { pack(builder, spec.b, view_b, beyond_a); });
}

}  // namespace kiln::matmul
