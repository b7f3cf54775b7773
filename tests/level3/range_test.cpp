// Solves do not overflow where their results do not.
#include "check/pose.hpp"
#include "host.hpp"

namespace kiln::test {
namespace {

const std::array<Adjust, 3> devices{Adjust(), [](Device& device, Policy&) { pose_as_gpu(device); },
                                    [](Device&, Policy& policy) { policy.scratch_limit = 0; }};

template <class T>
std::vector<T> solved(const Host<T>& a, const Host<T>& b, const Adjust& adjust) {
  const Buffer left(queue(), a.values);
  const Buffer right(queue(), b.values);
  submit_adjusted(queue(),
                  {b.cols == 1 ? Operation::trsv : Operation::trsm,
                   {triangular(left.matrix(a.rows, a.cols), Triangle::lower).view(),
                    right.matrix(b.rows, b.cols).view()}},
                  {}, adjust);
  return right.read(queue());
}

// The last unknown is (256 - 512 * 256) / -512, and half precision ends at 65504.
TEST(Range, SixteenBitSolvesKeepTheirResidualsInFloat) {
  for (const Index n : {129, 700}) {
    const Host<Half> a(n, n, [&](Index i, Index j) {
      return i < n - 1 ? (i == j ? 1.0F : 0.0F) : j == 0 ? 512.0F : j == i ? -512.0F : 0.0F;
    });
    for (const Index cols : {1, 8, 40}) {
      const Host<Half> b(n, cols, [](Index, Index) { return 256.0F; });
      for (const Adjust& adjust : devices) {
        const std::vector<Half> x = solved(a, b, adjust);
        for (Index at = 0; at < n * cols; ++at)
          ASSERT_EQ(static_cast<float>(x[at]), at % n == n - 1 ? 255.5F : 256.0F) << n << " x " << cols;
      }
    }
  }
}

template <class Real>
void expect_quotients_near_the_limits() {
  using Complex = std::complex<Real>;
  constexpr Real most = std::numeric_limits<Real>::max();
  constexpr Real least = std::numeric_limits<Real>::min();
  struct Quotient {
    Complex b, a, x;
  };
  const Complex diagonal(1, 1);
  const std::array quotients{Quotient{most / 32 * 17 * diagonal, -most / 2 * diagonal, -1.0625},
                             Quotient{most * diagonal, most * diagonal, 1},
                             Quotient{most / 8 * 7 * diagonal, diagonal, most / 8 * 7},
                             Quotient{most / 8 * 7, Real(0.5) * diagonal, most / 8 * 7 * std::conj(diagonal)},
                             Quotient{3 * least * diagonal, least * diagonal, 3}};
  for (const auto& [b, a, x] : quotients) {
    for (const auto& [n, cols] : {std::pair<Index, Index>{1, 1}, {70, 1}, {70, 20}}) {
      const Host<Complex> matrix(n, n, [&](Index i, Index j) { return i == j ? a : 0; });
      const Host<Complex> sides(n, cols, [&](Index, Index) { return b; });
      for (const Adjust& adjust : std::span(devices).first(2)) {
        for (const Complex found : solved(matrix, sides, adjust)) {
          const Real bound = 4 * std::numeric_limits<Real>::epsilon() * std::abs(x.real());
          ASSERT_TRUE(std::abs(found - x) <= bound) << b << " / " << a << " = " << found << ", n = " << n;
        }
      }
    }
  }
}

TEST(Range, ComplexDivisionOverflowsOnlyIfTheQuotientDoes) {
  expect_quotients_near_the_limits<float>();
  if (device().doubles) expect_quotients_near_the_limits<double>();
}

}  // namespace
}  // namespace kiln::test
