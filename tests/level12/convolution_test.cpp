// im2col, col2im and convgemm against their definitions, on small integers, which are exact.
#include "kiln/kiln.hpp"
#include "support/harness.hpp"

namespace kiln::test {
namespace {

using Floats = std::vector<float>;

/// For each entry of the patches, [channel][kernel row][kernel column][output row][output column], the pixel
/// that it copies, or -1 in the padding.
std::vector<Index> sources(const Convolution& geometry) {
  const auto along = [&](std::size_t axis) {
    const Index taps = geometry.kernel.at(axis);
    const Index room =
        geometry.image.at(axis) + 2 * geometry.padding.at(axis) - geometry.dilation.at(axis) * (taps - 1) - 1;
    std::vector<std::vector<Index>> coordinates(taps);
    for (Index tap = 0; tap < taps; ++tap) {
      for (Index start = 0; start <= std::max<Index>(room, 0); start += geometry.stride.at(axis)) {
        const Index at = start + tap * geometry.dilation.at(axis) - geometry.padding.at(axis);
        coordinates[geometry.flip_kernel ? taps - 1 - tap : tap].push_back(at < geometry.image.at(axis) ? at
                                                                                                        : -1);
      }
    }
    return coordinates;
  };
  std::vector<Index> pixels;
  for (Index channel = 0; channel < geometry.channels; ++channel) {
    for (const std::vector<Index>& ys : along(0)) {
      for (const std::vector<Index>& xs : along(1)) {
        for (const Index y : ys) {
          for (const Index x : xs)
            pixels.push_back(y < 0 || x < 0 ? -1 : (channel * geometry.image[0] + y) * geometry.image[1] + x);
        }
      }
    }
  }
  return pixels;
}

class Convolutions : public ::testing::Test {
 protected:
  Floats integers(Index count) {
    Floats values(count);
    for (float& value : values) value = static_cast<float>(between(random_, -4, 4));
    return values;
  }

  Convolution geometry() {
    const auto pair = [&](Index least, Index most) {
      return std::array{between(random_, least, most), between(random_, least, most)};
    };
    return {between(random_, 1, 3),     pair(1, 24), pair(1, 4), pair(0, 2), pair(1, 3), pair(1, 3),
            between(random_, 0, 1) == 1};
  }

 private:
  Random random_{11};
};

TEST_F(Convolutions, Im2colCopiesAndCol2imAddsBack) {
  for (int round = 0; round < 40; ++round) {
    const Convolution shape = geometry();
    const std::vector<Index> pixels = sources(shape);
    const Floats image = integers(shape.channels * shape.image[0] * shape.image[1]);
    Floats patches;
    Floats summed = image;
    for (const Index pixel : pixels) {
      patches.push_back(pixel < 0 ? 0 : image[pixel]);
      if (pixel >= 0) summed[pixel] += image[pixel];
    }
    const Buffer image_buffer(queue(), image);
    const Buffer patch_buffer(queue(), Floats(pixels.size(), NAN));
    const View image_view = image_buffer.vector().view();
    const View patch_view = patch_buffer.vector().view();
    submit(queue(),
           {.operation = Operation::im2col, .operands = {image_view, patch_view}, .convolution = shape});
    EXPECT_EQ(patch_buffer.read(queue()), patches) << round;
    submit(queue(),
           {.operation = Operation::col2im, .operands = {patch_view, image_view}, .convolution = shape});
    EXPECT_EQ(image_buffer.read(queue()), summed) << round;
  }
}

TEST_F(Convolutions, ConvgemmWorksInPanelsUnderAnyCap) {
  constexpr Index batch = 3;
  constexpr Index kernels = 5;
  const Convolution shape{2, {9, 11}, {3, 2}, {1, 0}, {1, 2}, {1, 2}, true};
  const std::vector<Index> pixels = sources(shape);
  const Index depth = shape.channels * shape.kernel[0] * shape.kernel[1];
  const Index outputs = std::ssize(pixels) / depth;
  const Index image_size = shape.channels * shape.image[0] * shape.image[1];
  const Floats images = integers(batch * image_size);
  const Floats weights = integers(kernels * depth);
  Floats expected(batch * kernels * outputs);
  for (Index at = 0; at < std::ssize(expected); ++at) {
    for (Index tap = 0; tap < depth; ++tap) {
      const Index pixel = pixels[tap * outputs + at % outputs];
      if (pixel >= 0)
        expected[at] += weights[at / outputs % kernels * depth + tap] *
                        images[at / outputs / kernels * image_size + pixel];
    }
  }
  const Buffer image_buffer(queue(), images);
  const Buffer weight_buffer(queue(), weights);
  for (const Index cap : {1 << 20, 10000, 2000}) {
    const Buffer result(queue(), Floats(expected.size(), NAN));
    const Call call{
        .operation = Operation::convgemm,
        .operands = {batched(Vector<float>(image_buffer, image_size), batch, image_size).view(),
                     weight_buffer.vector().view(),
                     batched(Vector<float>(result, kernels * outputs), batch, kernels * outputs).view()},
        .convolution = shape};
    submit_adjusted(queue(), call, {}, [&](Device&, Policy& policy) { policy.scratch_limit = cap; });
    EXPECT_EQ(result.read(queue()), expected) << cap;
  }
}

TEST_F(Convolutions, BadGeometryIsRefused) {
  const Buffer data(queue(), Floats(64));
  const View image = Vector<float>(data, 16).view();
  Call call{.operation = Operation::im2col,
            .operands = {image, Vector<float>(data, 35, 1, 16).view()},
            .convolution = {1, {4, 4}, {2, 2}}};
  EXPECT_THROW(submit(queue(), call), Error);
  call.operands[1].rows = 36;
  EXPECT_NO_THROW(submit(queue(), call));
  call.convolution.stride[1] = 0;
  EXPECT_THROW(submit(queue(), call), Error);
}

}  // namespace
}  // namespace kiln::test
