// The guarantees of docs/accuracy.md. Without tensor cores, plain arithmetic multiplies the planes.
#include <fmt/core.h>

#include <bit>
#include <cfloat>

#include "host.hpp"

namespace kiln::test {
namespace {

using Complex = std::complex<float>;

std::vector<std::string> plane_strategies() {
  std::vector<std::string> strategies;
  if (device().has(feature_hopper)) strategies.emplace_back("hopper split=1 multiply=tensor bf16x3");
  if (device().has(feature_mma_16)) strategies.emplace_back("staged split=1 multiply=tensor bf16x3");
  if (strategies.empty()) strategies.emplace_back("staged tile=16x16x8 item=2x2 vector=2 split=1 bf16x3");
  return strategies;
}

/// The portable GPU kernel, which adds in order of K. It is also what stands in for the planes.
template <class T>
std::vector<T> plain_product(const Host<T>& a, const Host<T>& b) {
  return product(a, b, "staged split=1", Math::plain);
}

struct Distribution {
  const char* name;
  double (*draw)(Random&);
};

const std::array distributions{
    Distribution{"signed", [](Random& random) { return uniform(random, -1, 1); }},
    Distribution{"positive", [](Random& random) { return uniform(random, 0, 1); }},
    Distribution{"log-normal",
                 [](Random& random) {
                   return uniform(random, -1, 1) * std::lognormal_distribution(0.0, 2.0)(random);
                 }},
    Distribution{"2^-20 to 2^20",
                 [](Random& random) {
                   const double sign = uniform(random, -1, 1);  // Arguments have no fixed order.
                   return std::copysign(std::exp2(uniform(random, -20, 20)), sign);
                 }},
};

template <class T>
Host<T> drawn(Index rows, Index cols, const Distribution& distribution, Random& random) {
  return {rows, cols, [&](Index, Index) {
            if constexpr (std::is_same_v<T, Complex>)
              return Complex(std::complex{distribution.draw(random), distribution.draw(random)});
            if constexpr (std::is_same_v<T, float>) return distribution.draw(random);
          }};
}

/// The largest |C - exact| / (|A||B|), in units of 2^-24. DGEMM and ZGEMM stand in for exact arithmetic.
template <class T, class Wide>
class Errors {
 public:
  Errors(const Host<T>& a, const Host<T>& b)
      : exact_(product(widened(a), widened(b))), scale_(product(sizes(a), sizes(b))) {}

  [[nodiscard]] double largest(const std::vector<T>& result) const {
    double worst = 0;
    for (std::size_t at = 0; at < result.size(); ++at) {
      const double error = std::abs(Wide(result[at]) - exact_[at]) / scale_[at] * 0x1p24;
      worst = std::isnan(error) ? INFINITY : std::max(worst, error);
    }
    return worst;
  }

 private:
  static Host<Wide> widened(const Host<T>& a) { return {a.rows, a.cols, a}; }
  static Host<double> sizes(const Host<T>& a) {
    return {a.rows, a.cols, [&](Index i, Index j) { return std::abs(a(i, j)); }};
  }

  std::vector<Wide> exact_;
  std::vector<double> scale_;
};

template <class T, class Wide>
void expect_no_worse_than_plain(Index k) {
  if (!device().doubles) GTEST_SKIP() << "the exact results need double precision";
  const Index size = rounds(48, 256);
  Random random(static_cast<std::uint64_t>(k));
  for (const Distribution& distribution : distributions) {
    const Host<T> a = drawn<T>(size, k, distribution, random);
    const Host<T> b = drawn<T>(k, size, distribution, random);
    const Errors<T, Wide> errors(a, b);
    const double plain = errors.largest(plain_product(a, b));
    std::string figures = fmt::format("plain {:.1f}", plain);
    for (const std::string& strategy : plane_strategies()) {
      const double planes = errors.largest(product(a, b, strategy));
      EXPECT_LE(planes, plain) << distribution.name << ", " << strategy;
      figures += fmt::format(", {} {:.1f}", strategy.substr(0, 6), planes);
    }
    fmt::print("{}, K = {}, {}: {}\n", name_of(type_of<T>()), k, distribution.name, figures);
  }
}

TEST(Planes, RealErrorsAreNoWorseThanPlainForShortK) { expect_no_worse_than_plain<float, double>(256); }
TEST(Planes, RealErrorsAreNoWorseThanPlainForLongK) { expect_no_worse_than_plain<float, double>(8192); }
TEST(Planes, ComplexErrorsAreNoWorseThanPlainForShortK) {
  expect_no_worse_than_plain<Complex, std::complex<double>>(256);
}
TEST(Planes, ComplexErrorsAreNoWorseThanPlainForLongK) {
  expect_no_worse_than_plain<Complex, std::complex<double>>(4096);
}

TEST(Planes, AreInUseAndRepeatBitForBit) {
  Random random(1);
  const auto a = drawn<float>(48, 512, distributions[0], random);
  const auto b = drawn<float>(512, 48, distributions[0], random);
  for (const std::string& strategy : plane_strategies()) {
    const std::vector<float> first = product(a, b, strategy);
    EXPECT_NE(first, plain_product(a, b));
    EXPECT_EQ(first, product(a, b, strategy));
    EXPECT_EQ(product(a, b, strategy, Math::plain), product(a, b, "staged", Math::plain));
  }
}

TEST(Planes, MultiplyTheIdentityExactly) {
  Random random(2);
  const auto a = drawn<float>(256, 256, distributions[3], random);
  const Host<float> identity(256, 256, [](Index i, Index j) { return i == j; });
  for (const std::string& strategy : plane_strategies()) {
    EXPECT_EQ(product(a, identity, strategy), a.values);
    EXPECT_EQ(product(identity, a, strategy), a.values);
  }
}

TEST(Planes, KeepASingleTermWithinTwoUnitsInTheLastPlace) {
  if (!device().doubles) GTEST_SKIP() << "the exact results need double precision";
  Random random(7);
  const auto a = drawn<float>(256, 256, distributions[0], random);
  const Host<float> diagonal(256, 256, [&](Index i, Index j) { return i == j ? uniform(random, 1, 2) : 0; });
  const Errors<float, double> errors(a, diagonal);
  for (const std::string& strategy : plane_strategies()) {
    const double error = errors.largest(product(a, diagonal, strategy));
    EXPECT_LE(error, 4);
    fmt::print("one term, {}: {:.1f}\n", strategy.substr(0, 6), error);
  }
}

TEST(Planes, MultiplyIntegersExactlyWhileFloatHoldsTheSums) {
  Random random(3);
  // Each row of a has `terms` entries, so that the bits of the factors and the sum come to 24.
  for (const auto& [a_bits, b_bits, terms] :
       std::vector<std::array<int, 3>>{{8, 8, 256}, {12, 12, 1}, {19, 3, 4}, {2, 20, 4}, {10, 9, 32}}) {
    const auto integer = [&](int bits) {
      return between(random, 1 - (Index{1} << bits), (Index{1} << bits) - 1);
    };
    const Host<float> a(48, 256, [&, bits = a_bits, count = terms](Index i, Index k) {
      return (k + 5 * i) % 256 < count ? integer(bits) : 0;
    });
    const Host<float> b(256, 48, [&, bits = b_bits](Index, Index) { return integer(bits); });
    const Host<float> exact(48, 48, [&](Index i, Index j) {
      double sum = 0;
      for (Index k = 0; k < 256; ++k) sum += static_cast<double>(a(i, k)) * b(k, j);
      return sum;
    });
    for (const std::string& strategy : plane_strategies())
      EXPECT_EQ(product(a, b, strategy), exact.values) << a_bits << " x " << b_bits;
  }
}

bool same_bits(const std::vector<float>& a, const std::vector<float>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](float x, float y) {
    return (std::isnan(x) && std::isnan(y)) ||
           std::bit_cast<std::uint32_t>(x) == std::bit_cast<std::uint32_t>(y);
  });
}

TEST(Planes, GiveWayToThePlainKernelForExtremeValues) {
  Random random(4);
  for (const float extreme :
       {INFINITY, -INFINITY, NAN, FLT_MAX, -FLT_MAX / 3, FLT_MIN, FLT_TRUE_MIN, 1e-30F, 1e25F}) {
    auto a = drawn<float>(48, 300, distributions[0], random);
    auto b = drawn<float>(300, 48, distributions[0], random);
    (between(random, 0, 1) == 0 ? a(47, 299) : b(between(random, 0, 299), 5)) = extreme;
    const std::vector<float> plain = product(a, b, "staged", Math::plain);
    for (const std::string& strategy : plane_strategies())
      EXPECT_TRUE(same_bits(product(a, b, strategy), plain)) << extreme;
  }
}

TEST(Planes, JudgeTheRangeOfBothFactorsTogether) {
  Random random(5);
  const auto scaled = [&](Index rows, Index cols, int exponent) {
    return Host<float>(rows, cols, [&](Index, Index) { return std::ldexp(uniform(random, 1, 2), exponent); });
  };
  for (const auto& [a_exponent, b_exponent, safe] :
       std::vector<std::array<int, 3>>{{-60, 0, 1}, {-60, -60, 0}, {60, -60, 1}, {60, 60, 0}}) {
    const Host<float> a = scaled(48, 256, a_exponent);
    const Host<float> b = scaled(256, 48, b_exponent);
    EXPECT_EQ(same_bits(product(a, b, plane_strategies()[0]), product(a, b, "staged", Math::plain)),
              safe == 0)
        << a_exponent << ", " << b_exponent;
  }
}

const std::string widened_strategy = "staged split=1 multiply=tensor";

TEST(Widened, SumsAreRoundedOnce) {
  if (!device().has(feature_mma_f64)) GTEST_SKIP() << "no FP64 tensor cores";
  Random random(8);
  for (const Distribution& distribution : distributions) {
    const auto a = drawn<float>(70, 3000, distribution, random);
    const auto b = drawn<float>(3000, 50, distribution, random);
    EXPECT_LE((Errors<float, double>(a, b).largest(product(a, b, widened_strategy))), 1) << distribution.name;
    const auto c = drawn<Complex>(70, 300, distribution, random);
    const auto d = drawn<Complex>(300, 50, distribution, random);
    EXPECT_LE((Errors<Complex, std::complex<double>>(c, d).largest(product(c, d, widened_strategy))), 1)
        << distribution.name;
  }
}

TEST(Widened, ExtremeValuesNeedNoGuard) {
  if (!device().has(feature_mma_f64)) GTEST_SKIP() << "no FP64 tensor cores";
  Random random(9);
  const auto b = drawn<float>(40, 40, distributions[0], random);
  for (const float extreme : {INFINITY, NAN, FLT_MAX, FLT_MIN, FLT_TRUE_MIN}) {
    const Host<float> a(40, 40, [&](Index i, Index j) { return i == j ? extreme : 0; });
    const Host<float> expected(40, 40, [&](Index i, Index j) { return extreme * b(i, j); });
    EXPECT_TRUE(same_bits(product(a, b, widened_strategy), expected.values)) << extreme;
  }
}

/// The largest |B - A X| / (|A||X|) in units of 2^-24, which substitution keeps below the order of A.
double residual(const Host<float>& a, const Host<float>& b, const std::string& strategy) {
  const Buffer triangle(queue(), a.values);
  const Buffer sides(queue(), b.values);
  const View lower = triangular(triangle.matrix(a.rows, a.cols), Triangle::lower).view();
  submit_adjusted(queue(), {Operation::trsm, {lower, sides.matrix(b.rows, b.cols).view()}}, {},
                  forcing(strategy));
  Host<float> x = b;
  x.values = sides.read(queue());
  double worst = 0;
  for (Index j = 0; j < b.cols; ++j) {
    for (Index i = 0; i < b.rows; ++i) {
      double sum = b(i, j);
      double scale = 0;
      for (Index k = 0; k <= i; ++k) {
        sum -= static_cast<double>(a(i, k)) * x(k, j);
        scale += std::abs(static_cast<double>(a(i, k)) * x(k, j));
      }
      worst = std::isfinite(sum) ? std::max(worst, std::abs(sum) / scale * 0x1p24) : INFINITY;
    }
  }
  return worst;
}

TEST(Trsm, IsBackwardStableOnIllConditionedAndBadlyScaledTriangles) {
  constexpr Index n = 200;
  Random random(6);
  // The condition number of a random triangle grows exponentially; this one's is about 10^20.
  const Host<float> ill(n, n, [&](Index i, Index j) {
    return i < j ? NAN : i == j ? 0.8 : uniform(random, -1, 1);
  });
  const auto row_exponent = [](Index i) { return static_cast<int>(i * 37 % 81) - 40; };
  const Host<float> scaled(n, n, [&](Index i, Index j) {
    return std::ldexp(ill(i, j), row_exponent(i) + static_cast<int>(j * 11 % 41) - 20);
  });
  // Right-hand sides with small solutions are those that inverting a diagonal block gets wrong.
  const auto sides = [&](const Host<float>& a) {
    return Host<float>(n, 5, [&](Index i, Index j) {
      double sum = 0;
      for (Index k = 0; k <= i; ++k) sum += a(i, k) * std::cos(static_cast<double>(k * (j + 1)));
      return sum;
    });
  };
  for (const std::string strategy : {"", "trisolve:staged"}) {
    EXPECT_LT(residual(ill, sides(ill), strategy), std::sqrt(n));
    EXPECT_LT(residual(scaled, sides(scaled), strategy), std::sqrt(n));
  }
}

TEST(Trsm, DividesByPivotsWhoseInversesOverflow) {
  const Host<float> a(3, 3, [](Index i, Index j) { return i == j ? 0x1p-130 : 0; });
  const Host<float> b(3, 2, [](Index, Index) { return 0x1p-120; });
  for (const std::string strategy : {"", "trisolve:staged"}) EXPECT_EQ(residual(a, b, strategy), 0);
}

}  // namespace
}  // namespace kiln::test
