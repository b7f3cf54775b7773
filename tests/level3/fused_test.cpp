// The fused output stage.
#include "host.hpp"

namespace kiln::test {
namespace {

/// Small integers, so that the products are exact and only the output stage is on trial.
class FusedGemm : public ::testing::Test {
 protected:
  static constexpr Index m = 70;
  static constexpr Index n = 45;

  template <class Expected>
  void expect(Index k, Layout layout, const Fused<float>& fused, Expected expected, double tolerance = 0) {
    const Host<float> a(m, k, [](Index i, Index l) { return (i + 2 * l) % 5 - 2; });
    const Host<float> b(k, n, [](Index l, Index j) { return (3 * l + j * j) % 7 - 3; });
    const Buffer left(queue(), a.values);
    const Buffer right(queue(), b.values);
    const Buffer c(queue(), std::vector<float>(m * n, 8));
    gemm_fused(queue(), 0.25, left.matrix(m, k), right.matrix(k, n), 0.125, c.matrix(m, n, layout), fused);
    const std::vector<float> result = c.read(queue());
    for (Index at = 0; at < m * n; ++at) {
      const Index i = layout == Layout::column_major ? at % m : at / n;
      const Index j = layout == Layout::column_major ? at / m : at % n;
      double sum = 0;
      for (Index l = 0; l < k; ++l) sum += a(i, l) * b(l, j);
      const double wanted = expected(0.25 * sum + 1, static_cast<double>(i), static_cast<double>(j));
      ASSERT_NEAR(result[static_cast<std::size_t>(at)], wanted, tolerance * std::max(1.0, std::abs(wanted)))
          << i << ", " << j;
    }
  }

  const Buffer<float> ramp{queue(), Host<float>(m, 1, [](Index i, Index) { return i; }).values};
};

TEST_F(FusedGemm, AddsABiasToEachRowThenClampsAtZero) {
  for (const Index k : {0, 19, 3001}) {
    expect(k, Layout::column_major, Fused<float>().row_bias(ramp.vector()).relu(),
           [](double x, double i, double) { return std::max(x + i, 0.0); });
  }
}

TEST_F(FusedGemm, AddsABiasToEachColumnOfEitherLayout) {
  for (const Layout layout : {Layout::column_major, Layout::row_major}) {
    expect(19, layout, Fused<float>().column_bias(ramp.vector().slice(2, n)),
           [](double x, double, double j) { return x + j + 2; });
  }
}

TEST_F(FusedGemm, AddsUpEveryBias) {
  const Fused<float> fused =
      Fused<float>().row_bias(ramp.vector()).column_bias(ramp.vector().slice(2, n)).row_bias(ramp.vector());
  for (const Index k : {0, 19, 3001})
    expect(k, Layout::row_major, fused, [](double x, double i, double j) { return x + 2 * i + j + 2; });
}

TEST_F(FusedGemm, AppliesActivationsInOrder) {
  expect(19, Layout::column_major, Fused<float>().relu().apply("x * x"),
         [](double x, double, double) { return x > 0 ? x * x : 0; });
  expect(19, Layout::row_major, Fused<float>().apply("x - row").relu().apply("col - x"),
         [](double x, double i, double j) { return j - std::max(x - i, 0.0); });
}

TEST_F(FusedGemm, AppliesGelu) {
  constexpr double erfc_ulps = 16;  // OpenCL's bound.
  expect(
      19, Layout::column_major, Fused<float>().gelu(),
      [](double x, double, double) { return 0.5 * x * (1 + std::erf(x / std::sqrt(2.0))); },
      erfc_ulps * 0x1p-23);
}

TEST_F(FusedGemm, GivesTheCallersExpressionTheCallersRowAndColumn) {
  for (const Layout layout : {Layout::column_major, Layout::row_major}) {
    expect(19, layout, Fused<float>().apply("row > col ? fabs(x) : 100.0f * col"),
           [](double x, double i, double j) { return i > j ? std::abs(x) : 100 * j; });
  }
}

std::string refusal_of(const Fused<float>& fused) {
  const Buffer<float> c(queue(), {3});
  try {
    gemm_fused(queue(), 1, c.matrix(1, 1), c.matrix(1, 1), 0, c.matrix(1, 1), fused);
  } catch (const Error& error) {
    EXPECT_EQ(c.read(queue())[0], 3);
    return error.what();
  }
  return "accepted";
}

TEST(FusedErrors, HoldTheCompilersMessage) {
  const std::string message = refusal_of(Fused<float>().apply("x + no_such_name"));
  EXPECT_NE(message.find("undeclared identifier 'no_such_name'"), std::string::npos) << message;
}

TEST(FusedErrors, AnExpressionCannotBecomeMoreThanAnExpression) {
  for (const std::string_view text :
       {"x); } void f() { (0", "x) + (1", "x // rest", "x\n#define a", "x <% %>", "\"x\"", " "}) {
    EXPECT_NE(refusal_of(Fused<float>().apply(text)).find("the expression"), std::string::npos) << text;
  }
  EXPECT_NE(refusal_of(Fused<float>().apply(std::string(5000, '1'))).find("longer than"), std::string::npos);
}

TEST(FusedErrors, ANinthBiasOrActivationIsRefused) {
  const Buffer<float> one(queue(), {1});
  Fused<float> fused;
  for (int step = 0; step < 8; ++step) fused.row_bias(one.vector()).relu();
  EXPECT_EQ(refusal_of(fused), "accepted");
  EXPECT_TRUE(refusal_of(Fused(fused).row_bias(one.vector())).contains("at most 8 biases"));
  EXPECT_TRUE(refusal_of(Fused(fused).gelu()).contains("8 activations"));
}

TEST(FusedErrors, ABiasMustMatchTheResult) {
  const Buffer<float> bias(queue(), 2);
  EXPECT_NE(refusal_of(Fused<float>().row_bias(bias.vector())).find("bias"), std::string::npos);
}

}  // namespace
}  // namespace kiln::test
