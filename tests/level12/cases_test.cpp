// Inputs that other libraries get wrong, through the C++ interface.
#include <cmath>
#include <limits>

#include "kiln/kiln.hpp"
#include "support/harness.hpp"

namespace kiln::test {
namespace {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;
using Complex = std::complex<float>;
constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float inf = std::numeric_limits<float>::infinity();

template <class T>
Buffer<T> upload(const std::vector<T>& values) {
  return {queue(), values};
}

template <class T>
T norm_of(const std::vector<T>& values) {
  const Buffer<T> result(queue(), 1);
  nrm2(queue(), upload(values).vector(), result.element());
  return result.read(queue())[0];
}

std::uint32_t largest_magnitude(const Floats& values) {
  const Buffer<std::uint32_t> result = upload(std::vector<std::uint32_t>{77});
  iamax(queue(), upload(values).vector(), result.element());
  return result.read(queue())[0];
}

template <class Real>
void expect_complex_searches_to_keep_their_order() {
  using Limits = std::numeric_limits<Real>;
  const Buffer<std::uint32_t> found(queue(), 4);
  for (const Real unit : {Limits::max() / 4, Real(1), Real(0.2), Limits::min()}) {
    const std::complex<Real> step(unit, -unit);
    std::vector values(9000, Real(2.5) * step);
    values[3001] = Real(3) * step;
    values[7002] = Real(2.25) * step;
    const Buffer x = upload(values);
    iamax(queue(), x.vector(), found.element(0));
    iamin(queue(), x.vector(), found.element(1));
    imax(queue(), x.vector(), found.element(2));
    imin(queue(), x.vector(), found.element(3));
    EXPECT_EQ(found.read(queue()), (std::vector<std::uint32_t>{3001, 7002, 3001, 7002})) << unit;
  }
}

TEST(Cases, ComplexSearchesDoNotOverflow) {
  expect_complex_searches_to_keep_their_order<float>();
  if (device().doubles) expect_complex_searches_to_keep_their_order<double>();
}

TEST(Cases, ZeroBetaNeverReadsTheOutput) {
  const Buffer ones = upload(Floats(16, 1));
  const Buffer zero = upload(Floats{0});
  const Vector<float> x(ones, 4);
  for (const Factor<float>& beta : {Factor<float>(0), Factor<float>(zero.element())}) {
    const Buffer y = upload(Floats(8, nan));
    gemv(queue(), 1, ones.matrix(4, 4), x, beta, y.vector().slice(0, 4));
    axpby(queue(), 4, x, beta, y.vector().slice(4, 4));
    EXPECT_EQ(y.read(queue()), Floats(8, 4));
  }
}

TEST(Cases, ZeroAlphaNeverReadsTheFactors) {
  const Buffer bad = upload(Floats{nan, inf, nan, inf});
  const Buffer zero = upload(Floats{0});
  const Vector<float> x(bad, 2);
  for (const Factor<float>& alpha : {Factor<float>(0), Factor<float>(zero.element())}) {
    const Buffer y = upload(Floats{3, 3, 3, 3});
    gemv(queue(), alpha, bad.matrix(2, 2), x, 2, y.vector().slice(0, 2));
    axpby(queue(), alpha, x, 2, y.vector().slice(2, 2));
    ger(queue(), alpha, x, x, y.matrix(2, 2));
    EXPECT_EQ(y.read(queue()), Floats(4, 6));
  }
}

TEST(Cases, EmptySizesKeepTheReferencesQuickReturns) {
  const Buffer y = upload(Floats{3, 3, nan});
  const Vector<float> none(nullptr, 0);
  const Event event = gemv(queue(), 1, Matrix<float>(nullptr, 2, 0), none, 2, y.vector().slice(0, 2));
  ASSERT_NE(event.get(), nullptr);
  event.wait();
  dot(queue(), none, none, y.element(2));
  EXPECT_EQ(y.read(queue()), (Floats{3, 3, 0}));
  EXPECT_EQ(largest_magnitude({}), 0U);
}

TEST(Cases, ScalReallyMultiplies) {
  const Buffer x = upload(Floats{nan, inf});
  scal(queue(), 0, x.vector());
  for (const float value : x.read(queue())) EXPECT_TRUE(std::isnan(value));
}

TEST(Cases, AnInputMayHaveAnIncrementOfZero) {
  const Buffer y = upload(Floats{1, 2, 3});
  axpy(queue(), 2, Vector<float>(upload(Floats{5}), 3, 0), y.vector());
  EXPECT_EQ(y.read(queue()), (Floats{11, 12, 13}));
}

TEST(Cases, SearchesHaveOneTotalOrder) {
  EXPECT_EQ(largest_magnitude(Floats(100000, 1)), 0U);
  EXPECT_EQ(largest_magnitude(Floats(9, 0)), 0U);
  Floats values(200001, 1);
  values[70001] = values[70016] = values[150000] = values[200000] = -inf;
  EXPECT_EQ(largest_magnitude(values), 70001U);
  values[140003] = values[140018] = values[199999] = nan;
  EXPECT_EQ(largest_magnitude(values), 140003U);

  const Buffer<std::int64_t> found(queue(), 2);
  const Buffer lowest = upload(Floats{-inf, -3e38F, -inf, -inf});
  imax(queue(), lowest.vector(), found.element(0));
  imax(queue(), lowest.vector().slice(2, 2), found.element(1));
  EXPECT_EQ(found.read(queue()), (std::vector<std::int64_t>{1, 0}));
}

TEST(Cases, SearchesFindEveryPositionOfARun) {
  // A CPU holds complex runs with their lanes out of order, and skips stretches that hold nothing better.
  const Buffer<std::uint32_t> found(queue(), 1);
  std::vector<Complex> rising(9000);
  for (std::size_t index = 0; index < rising.size(); ++index) rising[index] = {static_cast<float>(index), -1};
  for (std::uint32_t peak = 4096; peak < 4096 + 33; ++peak) {
    std::vector<Complex> values = rising;
    values[peak] = values[peak + 3] = values[peak + 4000] = {1, -1e4};
    iamax(queue(), upload(values).vector(), found.element());
    EXPECT_EQ(found.read(queue())[0], peak);
  }
  iamax(queue(), upload(rising).vector(), found.element());
  EXPECT_EQ(found.read(queue())[0], rising.size() - 1);
}

TEST(Cases, SmallTermsSurviveALargeOne) {
  Floats values(10001, 1);
  values[0] = 1e4;
  EXPECT_NEAR(norm_of(values), 10000.5, 0.01);
}

TEST(Cases, NormsNeitherOverflowNorUnderflow) {
  for (int exponent = -120; exponent <= 124; exponent += 2) {
    const float unit = std::ldexp(1.0F, exponent);
    EXPECT_FLOAT_EQ(norm_of(Floats{3 * unit, 4 * unit}), 5 * unit);
  }
  EXPECT_FLOAT_EQ(norm_of(Floats(4096, 0x1p120F)), 0x1p126F);
  EXPECT_EQ(norm_of(Floats{1, inf}), inf);
  EXPECT_TRUE(std::isnan(norm_of(Floats{inf, nan})));
  if (!device().doubles) return;
  EXPECT_DOUBLE_EQ(norm_of(Doubles{3e200, 4e200}), 5e200);
  EXPECT_DOUBLE_EQ(norm_of(Doubles{3e-200, 4e-200}), 5e-200);
}

TEST(Cases, NormsJoinStretchesOfEveryMagnitude) {
  for (int exponent = -124; exponent <= 112; exponent += 4) {
    const float unit = std::ldexp(1.0F, exponent);
    Floats values(4096, 3 * unit);
    values.resize(8192, 0);
    values.resize(8192 + 256, 16 * unit);
    EXPECT_FLOAT_EQ(norm_of(values), 320 * unit) << exponent;
  }
}

TEST(Cases, ReductionsRepeatBitForBit) {
  Random random(5);
  Floats values(1000003);
  for (float& value : values) value = static_cast<float>(between(random, -100000, 100000)) / 7;
  const Buffer x = upload(values);
  const Buffer<float> results(queue(), 20);
  for (Index run = 0; run < results.size(); ++run) dot(queue(), x.vector(), x.vector(), results.element(run));
  const Floats sums = results.read(queue());
  EXPECT_EQ(sums, Floats(20, sums[0]));
}

TEST(Cases, HalfAccumulatesInFloat) {
  const Buffer x = upload(std::vector(10000, Half(3)));
  const Buffer<float> result(queue(), 1);
  dot(queue(), x.vector(), x.vector(), result.element());
  EXPECT_EQ(result.read(queue())[0], 90000);
}

TEST(Cases, Syr2TakesEachVectorsOwnIncrement) {
  EXPECT_TRUE(matches_reference({.routine = Routine::syr2, .n = 5, .operands = {{{.step = 2}}}},
                                {.spacing = Spacing::tight}));
}

TEST(Cases, TrmvAcceptsTheSmallestBuffer) {
  const Buffer x = upload(Floats{1, 9, 1, 9, 1});
  trmv(queue(), triangular(upload(Floats(9, 1)).matrix(3, 3), Triangle::lower), Vector<float>(x, 3, 2));
  EXPECT_EQ(x.read(queue()), (Floats{1, 9, 2, 9, 3}));
}

TEST(Cases, AnInfinityNeverMeetsTheZerosOfATriangle) {
  const Buffer ones = upload(Floats(9, 1));
  for (const auto routine : {trmv<float>, trsv<float>}) {
    const Buffer x = upload(Floats{1, 0, inf});
    routine(queue(), triangular(ones.matrix(3, 3), Triangle::lower), x.vector(), {});
    const Floats result = x.read(queue());
    EXPECT_EQ((Floats{result[0], std::abs(result[1]), result[2]}), (Floats{1, 1, inf}));
  }
}

TEST(Cases, RotmgRescalesEveryEntry) {
  if (!device().doubles) GTEST_SKIP() << "no double precision";
  const Buffer in = upload(Doubles{1.6e9, 8e8, 8, 7});
  const Buffer<double> param(queue(), 5);
  rotmg(queue(), in.element(0), in.element(1), in.element(2), in.element(3), param.vector());
  EXPECT_EQ(param.read(queue()), (Doubles{-1, 4096, -3584, 1792, 4096}));
  const Buffer point = upload(Doubles{8, 7});
  rotm(queue(), point.vector().slice(0, 1), point.vector().slice(1, 1), param.vector());
  EXPECT_EQ(point.read(queue()), (Doubles{in.read(queue())[2], 0}));
}

TEST(Cases, RotgHandlesZerosAndExtremes) {
  // a and b, then r, z, c and s.
  const std::vector<Floats> rows{{0, 0, 0, 0, 1, 0},
                                 {-2, 0, -2, 0, 1, 0},
                                 {0, -2, -2, 1, 0, 1},
                                 {4e37F, 3e37F, 5e37F, 0.6F, 0.8F, 0.6F},
                                 {3e-37F, -4e-37F, -5e-37F, -1 / 0.6F, -0.6F, 0.8F}};
  for (const Floats& row : rows) {
    const Buffer v = upload(Floats{row[0], row[1], nan, nan});
    rotg(queue(), v.element(0), v.element(1), v.element(2), v.element(3));
    const Floats result = v.read(queue());
    for (std::size_t index = 0; index < 4; ++index) EXPECT_FLOAT_EQ(result[index], row[index + 2]) << row[0];
  }
}

TEST(Cases, HermitianUpdatesLeaveARealDiagonal) {
  const Buffer x = upload(std::vector<Complex>{{1, 2}, {0, 1}});
  const Buffer a = upload(std::vector<Complex>{{1, nan}, {0, 0}, {2, 7}});
  her(queue(), Triangle::lower, 2, x.vector(), Matrix<Complex>::packed(a, 2, Triangle::lower));
  EXPECT_EQ(a.read(queue()), (std::vector<Complex>{{11, 0}, {4, 2}, {4, 0}}));
}

TEST(Cases, BatchesShareInputsAndLineUpTheirResults) {
  const Buffer a = upload(Floats{1, 2, 3, 4, 5, 6, 7, 8});
  const Buffer x = upload(Floats{1, 10});
  const Buffer<float> y(queue(), 4);
  const Vector<float> outputs = batched(Vector<float>(y, 2), 2, 2);
  gemv(queue(), 1, batched(a.matrix(2, 2), 2, 4), x.vector(), 0, outputs);
  EXPECT_EQ(y.read(queue()), (Floats{31, 42, 75, 86}));
  const Buffer<float> sums(queue(), 2);
  dot(queue(), x.vector(), outputs, sums.element());
  EXPECT_EQ(sums.read(queue()), (Floats{451, 935}));
}

TEST(Cases, BadOperandsAreNamed) {
  const Buffer data = upload(Floats(16, 1));
  const auto expect_refusal = [](Fault fault, std::string_view operand, const std::function<void()>& call) {
    try {
      call();
      ADD_FAILURE() << "accepted a bad " << operand;
    } catch (const Error& error) {
      EXPECT_EQ(error.fault(), fault) << error.what();
      EXPECT_EQ(error.operand(), operand) << error.what();
    }
  };
  const Vector<float> three(data, 3);
  const Vector<float> four(data, 4);
  const Matrix<float> square = data.matrix(4, 4);
  expect_refusal(Fault::dimension, "y", [&] { copy(queue(), three, four); });
  expect_refusal(Fault::increment, "y", [&] { copy(queue(), four, Vector<float>(data, 4, 0)); });
  expect_refusal(Fault::buffer_size, "x", [&] { scal(queue(), 2, Vector<float>(data, 5, 4)); });
  expect_refusal(Fault::buffer_size, "result", [&] { asum(queue(), four, data.element(16)); });
  expect_refusal(Fault::dimension, "param", [&] { rotm(queue(), three, three, four); });
  expect_refusal(Fault::dimension, "x", [&] { gemv(queue(), 1, square, three, 0, four); });
  expect_refusal(Fault::value, "a", [&] { trsv(queue(), square, four); });
  expect_refusal(Fault::dimension, "b", [&] { matcopy(queue(), 1, data.matrix(2, 3), data.matrix(3, 2)); });
  expect_refusal(Fault::dimension, "x", [&] {
    iamax(queue(), Vector<float>(data, Index{1} << 33, 0), Element<std::uint32_t>{data});
  });
  EXPECT_EQ(data.read(queue()), Floats(16, 1));
}

}  // namespace
}  // namespace kiln::test
