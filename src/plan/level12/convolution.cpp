// Plans im2col, col2im and convolution as a matrix product.
#include "kernels/convolution.hpp"

#include "plan/level12.hpp"
#include "plan/level12/walks.hpp"
#include "plan/level3.hpp"

namespace kiln {
namespace {

Index output_pixels(const Convolution& geometry) {
  return output_size(geometry, 0) * output_size(geometry, 1);
}

Index patch_size(const Convolution& geometry) {
  return geometry.channels * geometry.kernel[0] * geometry.kernel[1];
}

/// A dense operand's elements as a column-major matrix.
View reshaped(View view, Index rows) {
  view.cols = view.rows * view.cols / rows;
  view.rows = rows;
  view.row_stride = 1;
  view.col_stride = rows;
  return view;
}

/// `patches` holds the rows from `first_pixel` on.
void launch_patches(Planner& planner, const Convolution& geometry, const View& image, const View& patches,
                    Index first_pixel, bool adds_to_image) {
  const View pixels = reshaped(image, image.rows * image.cols);
  const int group_size = std::min(usual_group, planner.device().max_group);
  const Index blocks = ceil_div(adds_to_image ? pixels.rows / geometry.channels : patches.rows, group_size);
  std::vector<Index> integers = geometry_integers(geometry);
  integers.insert(integers.begin(), {blocks, first_pixel});
  const PatchSpec spec{static_cast<std::uint16_t>(group_size), form_of(pixels), form_of(patches),
                       adds_to_image};
  planner.launch(KernelSpec(spec), blocks * geometry.channels * std::max(pixels.count, patches.count),
                 {pixels, patches}, {}, std::move(integers));
}

}  // namespace

void plan_patches(Planner& planner, const Call& call) {
  const bool adds_to_image = call.operation == Operation::col2im;
  const View& image = call.operands.at(adds_to_image ? 1 : 0);
  const View& patches = call.operands.at(adds_to_image ? 0 : 1);
  if (is_empty(image)) return;
  launch_patches(planner, call.convolution, image, reshaped(patches, output_pixels(call.convolution)), 0,
                 adds_to_image);
}

void plan_convgemm(Planner& planner, const Call& call) {
  if (is_empty(call.operands[2])) return;
  const Convolution& geometry = call.convolution;
  const Index pixels = output_pixels(geometry);
  const Index depth = patch_size(geometry);
  const View& image = call.operands[0];
  const View weights = reshaped(call.operands[1], depth);
  const View result = reshaped(call.operands[2], pixels);

  // A panel is whole items if one fits, else some rows of one. Half of the scratch is left to the product.
  constexpr Index row_multiple = 8;
  const Index affordable = planner.scratch_left() / 2 / bytes_of(image.type) / depth;
  const Index ld = std::min(round_up(pixels, row_multiple), affordable < row_multiple
                                                                ? std::max<Index>(affordable, 1)
                                                                : affordable / row_multiple * row_multiple);
  const Index panel_items = std::max<Index>(1, affordable / ld);
  for (Index item = 0; item < result.count; item += panel_items) {
    const Index count = std::min(panel_items, result.count - item);
    for (Index first = 0; first < pixels; first += ld) {
      const Planner::ScratchScope scope(planner);
      const View patches = planner.scratch(image.type, std::min(ld, pixels - first), depth, count, ld);
      launch_patches(planner, geometry, items(image, item, count), patches, first, false);
      plan_gemm(planner, {Operation::gemm,
                          {patches, items(weights, item, count),
                           items(result, item, count).block(first, 0, patches.rows, result.cols)}});
    }
  }
}

}  // namespace kiln
