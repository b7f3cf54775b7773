#include "offload/program/specials.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <vector>

namespace kiln::offload {
namespace {

template <class Real>
void check_each_position() {
  using Limits = std::numeric_limits<Real>;
  const std::vector<std::pair<Real, Specials>> cases{{Limits::max(), 0},
                                                     {-Limits::denorm_min(), 0},
                                                     {Limits::infinity(), has_infinity},
                                                     {-Limits::infinity(), has_infinity},
                                                     {-Limits::quiet_NaN(), has_nan},
                                                     {Limits::signaling_NaN(), has_nan}};
  constexpr std::size_t size = 19;  // Whole vectors and a rest.
  for (const auto& [value, expected] : cases) {
    for (std::size_t position = 0; position < size; ++position) {
      std::vector<Real> elements(size, Limits::lowest());
      elements[position] = value;
      const std::span bytes = std::as_bytes(std::span(elements));
      std::vector<std::byte> copy(bytes.size());
      EXPECT_EQ(specials_in(bytes, type_of<Real>()), expected);
      EXPECT_EQ(copy_finding_specials(bytes, copy.data(), type_of<std::complex<Real>>()), expected);
      EXPECT_TRUE(std::ranges::equal(bytes, copy));
    }
  }
}

TEST(Specials, AreFoundAnywhereAmongFloats) { check_each_position<float>(); }
TEST(Specials, AreFoundAnywhereAmongDoubles) { check_each_position<double>(); }

}  // namespace
}  // namespace kiln::offload
