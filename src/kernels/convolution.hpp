// im2col and col2im, the two maps between an image and the matrix of its patches.
#pragma once

#include "kernels/walk.hpp"

namespace kiln {

/// The views are the image and the patches, a matrix with a row for each output pixel and a column for each
/// channel and kernel position. A work-item takes one pixel of one channel. The integers are the groups for
/// each channel, the output pixel of the first row, and then `geometry_integers`.
struct PatchSpec {
  std::uint16_t group_size = 1;
  Form image;
  Form patches;
  bool adds_to_image = false;  // col2im.
  std::uint8_t unused = 0;
};
void generate(Builder& builder, const PatchSpec& spec);

/// The output's height or width: 1 even if the kernel is larger than the padded image.
Index output_size(const Convolution& geometry, std::size_t axis);
std::vector<Index> geometry_integers(const Convolution& geometry);

}  // namespace kiln
