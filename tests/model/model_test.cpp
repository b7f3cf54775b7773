// Views against plain enumeration of their elements, and the 16-bit formats against their definitions.
#include <gtest/gtest.h>

#include <bit>
#include <set>

#include "model/overlap.hpp"
#include "support/arrays.hpp"

namespace kiln {
namespace {

using test::stored_addresses;

View random_view(Random& random) {
  const auto up_to = [&](Index most) { return between(random, 0, most); };
  const auto layout = static_cast<Layout>(up_to(1));
  const auto triangle = static_cast<Triangle>(up_to(1));
  const Index n = 1 + up_to(5);
  View strided = View::dense(Type::f32, nullptr, n, 1 + up_to(5), layout, 6, 100);
  strided.row_stride = up_to(14) - 7;
  strided.col_stride = up_to(14) - 7;
  const std::array views{
      strided,
      View::dense(Type::f32, nullptr, n, n, layout, n + up_to(2), up_to(3))
          .triangle(triangle, Outside::zero, Diagonal::stored),
      View::banded(Type::f32, nullptr, n, 1 + up_to(5), up_to(3), up_to(3), layout, 7 + up_to(2), up_to(3)),
      View::packed(Type::f32, nullptr, n, triangle, layout, up_to(3)),
      View::vector(Type::f32, nullptr, n, up_to(6) - 3, up_to(3))};
  const View& view = views.at(random() % views.size());
  return (up_to(1) == 0 ? view : view.transposed()).batched(1 + up_to(2), up_to(50) - 10);
}

TEST(Views, TheFootprintRunsFromTheLowestStoredElementToTheHighest) {
  Random random(1);
  for (int round = 0; round < 5000; ++round) {
    const View view = random_view(random);
    const std::vector<Index> addresses = stored_addresses(view);
    ASSERT_EQ(footprint(view).first, *std::min_element(addresses.begin(), addresses.end())) << describe(view);
    ASSERT_EQ(footprint(view).last, *std::max_element(addresses.begin(), addresses.end())) << describe(view);
  }
}

TEST(Views, OverlapIsNeverMissedAndIsExactForGeneralMatrices) {
  Random random(2);
  for (int round = 0; round < 20000; ++round) {
    const View view = random_view(random);
    const std::vector<Index> addresses = stored_addresses(view);
    const bool overlaps = std::set(addresses.begin(), addresses.end()).size() < addresses.size();
    if (!overlaps && (is_banded(view) || is_packed(view))) continue;
    ASSERT_EQ(overlaps_itself(view), overlaps) << describe(view);
    const std::array<Index, 3> listed{0, view.batch_stride, 2 * view.batch_stride};
    ASSERT_EQ(overlaps_itself(view, std::span(listed).first(view.count)), overlaps) << describe(view);
  }
}

std::set<Index> stored_bytes(const Located& located) {
  std::set<Index> bytes;
  const Index size = bytes_of(located.view.type);
  for (const Index address : stored_addresses(located.view)) {
    for (Index byte = 0; byte < size; ++byte) bytes.insert(located.base + address * size + byte);
  }
  return bytes;
}

TEST(Views, TwoOverlapExactlyIfTheyShareAByte) {
  Random random(4);
  const auto random_located = [&] {
    Located located{random_view(random), 2 * between(random, 0, 30)};
    located.view.type = std::array{Type::f16, Type::f32, Type::c32}.at(random() % 3);
    if (is_triangle(located.view) && random() % 2 == 0) located.view.diagonal = Diagonal::unit;
    located.base -= footprint(located.view.batched(1, 0)).first * bytes_of(located.view.type);
    return located;
  };
  int apart = 0;
  for (int round = 0; round < 5000; ++round) {
    Located a = random_located();
    const Located b = random_located();
    const std::set<Index> bytes = stored_bytes(b);
    const bool shares =
        std::ranges::any_of(stored_bytes(a), [&](Index byte) { return bytes.contains(byte); });
    apart += shares ? 0 : 1;
    ASSERT_EQ(overlap(a, b), shares) << describe(a.view) << " and " << describe(b.view);
    const std::array<Index, 3> listed{0, a.view.batch_stride, 2 * a.view.batch_stride};
    a.item_offsets = std::span(listed).first(a.view.count);
    ASSERT_EQ(overlap(b, a), shares) << describe(a.view) << " and " << describe(b.view);
  }
  EXPECT_GT(apart, 1000);
}

TEST(Views, LargeInterleavedBlocksAndTrianglesAreToldApart) {
  constexpr Index n = 1 << 20;
  const View a = View::dense(Type::f64, nullptr, n, n, Layout::column_major, n + 3, 0);
  const View lower = a.triangle(Triangle::lower, Outside::zero, Diagonal::unit);
  EXPECT_FALSE(overlap({a.block(0, 0, n / 2, n)}, {a.block(n / 2, 0, n / 2, n)}));
  EXPECT_TRUE(overlap({a.block(0, 0, n / 2 + 1, n)}, {a.block(n / 2, n - 1, n / 2, 1)}));
  EXPECT_FALSE(overlap({lower}, {a.block(0, n / 2, n / 2 + 1, n / 2)}));
  EXPECT_TRUE(overlap({lower}, {a.block(0, n / 2, n / 2 + 2, n / 2)}));
}

TEST(Views, ABlockHasItsParentsElements) {
  Random random(3);
  for (int round = 0; round < 2000; ++round) {
    const View view = random_view(random);
    const Index row = between(random, 0, view.rows - 1);
    const Index col = between(random, 0, view.cols - 1);
    const View block = view.block(row, col, view.rows - row, view.cols - col);
    const Index i = between(random, 0, block.rows - 1);
    const Index j = between(random, 0, block.cols - 1);
    ASSERT_EQ(address(block, i, j), address(view, row + i, col + j)) << describe(view);
    ASSERT_EQ(is_stored(block, i, j), is_stored(view, row + i, col + j)) << describe(view);
  }
}

TEST(Views, PackedAndBandStorageAreThoseOfBlas) {
  const View upper = View::packed(Type::f32, nullptr, 5, Triangle::upper, Layout::column_major, 0);
  const View lower = View::packed(Type::f32, nullptr, 5, Triangle::lower, Layout::column_major, 0);
  const View band = View::banded(Type::f32, nullptr, 5, 5, 1, 4, Layout::column_major, 7, 0);
  for (Index j = 0; j < 5; ++j) {
    for (Index i = 0; i <= j; ++i) {
      EXPECT_EQ(address(upper, i, j), i + j * (j + 1) / 2);
      EXPECT_EQ(address(lower, j, i), j + i * (2 * 5 - i - 1) / 2);
      EXPECT_EQ(address(band, i, j), 4 + i - j + 7 * j);
    }
  }
}

template <class T>
void expect_nearest_even(std::uint16_t infinity) {
  const auto value = [](int bits) {
    return static_cast<float>(std::bit_cast<T>(static_cast<std::uint16_t>(bits)));
  };
  for (int bits = 0; bits < infinity; ++bits) {
    const float low = value(bits);
    const float middle = low + (bits + 1 < infinity ? value(bits + 1) - low : low - value(bits - 1)) / 2;
    ASSERT_EQ(T(low).bits, bits);
    ASSERT_EQ(T(-low).bits, bits | 0x8000);
    ASSERT_EQ(T(std::nextafter(middle, 0.0F)).bits, bits);
    ASSERT_EQ(T(middle).bits, bits + bits % 2);
    ASSERT_EQ(T(std::nextafter(middle, INFINITY)).bits, bits + 1);
  }
  EXPECT_EQ(value(infinity), INFINITY);
  EXPECT_EQ(T(INFINITY).bits, infinity);
  EXPECT_TRUE(std::isnan(static_cast<float>(T(std::bit_cast<float>(0x7f800001U)))));
}

TEST(SixteenBits, EveryValueRoundTripsAndTheRestRoundToNearestEven) {
  EXPECT_EQ(Half(1).bits, 0x3c00);
  EXPECT_EQ(Half(0x1p-24F).bits, 1);
  EXPECT_EQ(BFloat16(1).bits, 0x3f80);
  expect_nearest_even<Half>(0x7c00);
  expect_nearest_even<BFloat16>(0x7f80);
}

}  // namespace
}  // namespace kiln
