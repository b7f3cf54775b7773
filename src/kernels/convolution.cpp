#include "kernels/convolution.hpp"

namespace kiln {
namespace {

constexpr int first_geometry_slot = 2;

/// Along one axis, output position `out` and kernel position `tap` meet the image at
/// origin + out * stride + tap * tap_stride.
struct Axis {
  Value size, taps, outputs, origin, stride, tap_stride;
  static constexpr int slots = 7;

  Axis(Builder& builder, const std::string& name, int axis) {
    int slot = first_geometry_slot + 1 + axis * slots;
    const auto next = [&](const char* suffix) { return builder.integer(name + suffix, slot++); };
    size = next("_size");
    taps = next("_taps");
    outputs = next("_outputs");
    origin = next("_origin");
    stride = next("_stride");
    tap_stride = next("_tap_stride");
  }
};

}  // namespace

Index output_size(const Convolution& geometry, std::size_t axis) {
  const Index span = geometry.dilation.at(axis) * (geometry.kernel.at(axis) - 1) + 1;
  const Index padded = geometry.image.at(axis) + 2 * geometry.padding.at(axis);
  return padded < span ? 1 : (padded - span) / geometry.stride.at(axis) + 1;
}

std::vector<Index> geometry_integers(const Convolution& geometry) {
  std::vector<Index> integers{geometry.channels};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Index dilation = geometry.dilation.at(axis);
    const Index reach = dilation * (geometry.kernel.at(axis) - 1);
    const Index padding = geometry.padding.at(axis);
    // No kernel reads the last one. It bounds every coordinate, so it decides the width of indices.
    integers.insert(
        integers.end(),
        {geometry.image.at(axis), geometry.kernel.at(axis), output_size(geometry, axis),
         (geometry.flip_kernel ? reach : 0) - padding, geometry.stride.at(axis),
         geometry.flip_kernel ? -dilation : dilation, geometry.image.at(axis) + 2 * padding + reach});
  }
  return integers;
}

void generate(Builder& builder, const PatchSpec& spec) {
  builder.start(spec.adds_to_image ? "map_col2im" : "map_im2col", spec.group_size);
  const auto [block, rest] =
      split_number(builder, builder.group(), builder.integer("blocks", 0), "block", "rest");
  const auto [channel, item] =
      split_number(builder, rest, builder.integer("channels", first_geometry_slot), "channel", "item");
  const Operand image(builder, "pixels", 0, spec.image, spec.adds_to_image, item);
  const Operand patches(builder, "patches", 1, spec.patches, !spec.adds_to_image, item);
  const Axis down(builder, "down", 0);
  const Axis across(builder, "across", 1);
  const Value pixel = builder.let("pixel", block * spec.group_size + builder.item());
  const Value plane = builder.let("plane", channel * down.size * across.size);
  const Value first_tap = builder.let("first_tap", channel * down.taps * across.taps);
  const auto for_taps = [&](const std::function<void(const Value&, const Value&, const Value&)>& body) {
    builder.loop("tap_y", 0, down.taps, 1, [&](const Value& y) {
      builder.loop("tap_x", 0, across.taps, 1, [&](const Value& x) {
        body(y * down.tap_stride + down.origin, x * across.tap_stride + across.origin,
             first_tap + y * across.taps + x);
      });
    });
  };

  if (!spec.adds_to_image) {
    builder.return_if(pixel >= patches.rows());
    const auto out =
        split_number(builder, pixel + builder.integer("first_pixel", 1), across.outputs, "out_x", "out_y");
    return for_taps([&](const Value& shift_y, const Value& shift_x, const Value& tap) {
      const Value y = builder.let("y", out.second * down.stride + shift_y);
      const Value x = builder.let("x", out.first * across.stride + shift_x);
      const Value inside = y >= 0 && y < down.size && x >= 0 && x < across.size;
      patches.store(pixel, tap, image.array().load_if(inside, plane + y * across.size + x));
    });
  }
  builder.return_if(pixel >= down.size * across.size);
  const auto in = split_number(builder, pixel, across.size, "x", "y");
  const Number sum = var(builder, "sum", image.load(plane + pixel, 0));
  for_taps([&](const Value& shift_y, const Value& shift_x, const Value& tap) {
    const auto [miss_y, y] =
        split_number(builder, builder.let("from_y", in.second - shift_y), down.stride, "miss_y", "out_y");
    const auto [miss_x, x] =
        split_number(builder, builder.let("from_x", in.first - shift_x), across.stride, "miss_x", "out_x");
    const Value hit =
        equal(miss_y, 0) && equal(miss_x, 0) && y >= 0 && y < down.outputs && x >= 0 && x < across.outputs;
    add_to(builder, sum, patches.array().load_if(hit, patches.index(y * across.outputs + x, tap)));
  });
  image.store(plane + pixel, 0, sum);
}

}  // namespace kiln
