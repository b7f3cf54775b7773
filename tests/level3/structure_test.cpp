// An element outside a triangle or band takes no part in a product, even beside Inf and NaN.
#include "check/pose.hpp"
#include "host.hpp"
#include "support/arrays.hpp"

namespace kiln::test {
namespace {

using Complex = std::complex<double>;
using Structure = EveryType;
INSTANTIATE_TEST_SUITE_P(Level3, Structure, every_type(), type_name_of);

/// A matrix of units, with NaN in all that it does not store.
struct Operand {
  Operand(const View& shape, Random& random) : view(shape), array(poisoned(shape.type, rows() * cols())) {
    for_each_stored(view, [&](Index row, Index col) { set(row, col, random_unit(view.type, random)); });
  }

  [[nodiscard]] Index rows() const { return view.rows; }
  [[nodiscard]] Index cols() const { return view.cols; }
  void set(Index row, Index col, Complex value) { array.set(address(view, row, col), value); }

  /// Empty for a zero of the structure.
  [[nodiscard]] std::optional<Complex> at(Index row, Index col) const {
    if (row == col && view.diagonal == Diagonal::unit) return 1;
    if (!is_stored(view, row, col) && view.outside == Outside::mirror) std::swap(row, col);
    if (!is_stored(view, row, col)) return std::nullopt;
    const Complex value = array.get(address(view, row, col));
    return view.conjugate ? std::conj(value) : value;
  }

  const View& on_device() {
    buffer = to_device(array);
    view.buffer = buffer;
    return view;
  }

  View view;
  HostArray array;
  MemoryHandle buffer;
};

View general(Type type, Index rows, Index cols, Random& random) {
  const auto layout = static_cast<Layout>(between(random, 0, 1));
  return View::dense(type, nullptr, rows, cols, layout, layout == Layout::column_major ? rows : cols, 0);
}

View random_triangle(Type type, Index order, Random& random) {
  const View a = general(type, order, order, random)
                     .triangle(static_cast<Triangle>(between(random, 0, 1)), Outside::zero,
                               between(random, 0, 2) == 0 ? Diagonal::unit : Diagonal::stored);
  return is_complex(type) && between(random, 0, 1) == 0 ? a.conjugated() : a;
}

View random_band(Type type, Index order, Random& random) {
  View a = general(type, order, order, random);
  a.lower = between(random, 0, 40);
  a.upper = between(random, 0, 3);
  return between(random, 0, 1) == 0 ? a : a.triangle(Triangle::lower, Outside::mirror, Diagonal::stored);
}

/// Each column gets at most one, so that its other sums show whether it spread.
void scatter_extremes(Operand& b, Random& random) {
  for (Index col = 0; col < b.cols(); col += 2) {
    const Index row = col == 0 ? b.rows() - 1 : col == 2 ? 0 : between(random, 0, b.rows() - 1);
    b.set(row, col, std::array{INFINITY, -INFINITY, NAN}.at(between(random, 0, 2)));
  }
}

bool is_finite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

::testing::AssertionResult is_product(const Operand& a, const Operand& b, const View& c,
                                      const HostArray& result) {
  HostArray rounded = poisoned(c.type, 1);
  for (Index col = 0; col < c.cols; ++col) {
    for (Index row = 0; row < c.rows; ++row) {
      Complex sum = 0;
      for (Index k = 0; k < a.cols(); ++k) {
        const std::optional<Complex> left = a.at(row, k);
        const std::optional<Complex> right = b.at(k, col);
        if (left && right) sum += is_complex(c.type) ? *left * *right : left->real() * right->real();
      }
      rounded.set(0, sum);
      const Complex wanted = rounded.get(0);
      const Complex found = result.get(address(c, row, col));
      // Which parts of a complex product with Inf are NaN depends on how it is computed.
      const bool any_extreme = is_complex(c.type) ? !is_finite(wanted) && !is_finite(found)
                                                  : std::isnan(wanted.real()) && std::isnan(found.real());
      if (found == wanted || any_extreme) continue;
      return ::testing::AssertionFailure() << "(" << row << ", " << col << ") is " << found << ", not "
                                           << wanted << ", with " << describe(a.view);
    }
  }
  return ::testing::AssertionSuccess();
}

/// Multiplies by a matrix with Inf and NaN. On the right, that is the transposed call.
::testing::AssertionResult keeps_extremes_in_place(Operation operation, const View& shape, Index cols,
                                                   const Adjust& adjust, Random& random) {
  Operand a(shape, random);
  Operand b(general(shape.type, shape.rows, cols, random), random);
  Operand c(general(shape.type, shape.rows, cols, random), random);
  scatter_extremes(b, random);
  Call call{operation, {a.on_device(), b.on_device()}};
  const bool in_place = operation == Operation::trmm || operation == Operation::trmv;
  if (!in_place) call.operands[2] = c.on_device();
  if (operation == Operation::gemm && between(random, 0, 1) == 0)
    call.operands = {b.view.transposed(), a.view.transposed(), c.view.transposed()};
  submit_adjusted(queue(), call, {}, adjust);
  const Operand& result = in_place ? b : c;
  return is_product(a, b, result.view, to_host(result.buffer, result.array));
}

Adjust on_a_gpu_with(const std::string& strategy) {
  return [strategy](Device& device, Policy& policy) {
    if (device.cpu) pose_as_gpu(device);
    policy.forced = parse_strategies(strategy);
  };
}

TEST(Zeros, TheRowBeforeAnInfinityKeepsItsSum) {
  constexpr Index n = 130;
  const Buffer a(queue(), std::vector<float>(n * n, 1));
  const Buffer b(queue(), Host<float>(n, 2, [](Index i, Index) { return i == n - 1 ? INFINITY : 1; }).values);
  trmm(queue(), Side::left, 1, triangular(a.matrix(n, n), Triangle::lower), b.matrix(n, 2));
  const auto sums = [](Index i, Index) { return i == n - 1 ? INFINITY : static_cast<float>(i + 1); };
  EXPECT_EQ(b.read(queue()), Host<float>(n, 2, sums).values);
}

TEST_P(Structure, NoProductSpreadsInfOrNan) {
  const Type type = GetParam();
  for (int round = 0; round < rounds(1, 3); ++round) {
    const Index n = between(random, 130, 300);
    EXPECT_TRUE(keeps_extremes_in_place(Operation::trmm, random_triangle(type, n, random), 19, {}, random));
    EXPECT_TRUE(keeps_extremes_in_place(Operation::gemm, random_band(type, n, random), 19, {}, random));
    EXPECT_TRUE(keeps_extremes_in_place(Operation::trmv, random_triangle(type, n, random), 1, {}, random));
    EXPECT_TRUE(keeps_extremes_in_place(Operation::gemv, random_band(type, n, random), 1, {}, random));
  }
}

TEST_P(Structure, NoPipelineSpreadsInfOrNan) {
  const Type type = GetParam();
  int used = 0;
  for (const std::string strategy :
       {"direct", "staged", "staged split=3", "image", "staged multiply=tensor", "hopper multiply=tensor",
        "hopper multiply=tensor split=2", "hopper multiply=tensor bf16x3"}) {
    const Arguments like{.routine = Routine::trmm, .type = type, .m = 264, .n = 40};
    if (!accepts(like, {.as_gpu = device().cpu, .strategy = strategy})) continue;
    for (int round = 0; round < rounds(1, 3); ++round, ++used) {
      const Index n = round == 1 ? 264 : between(random, 257, 300);
      const bool triangle = used % 2 == 0;
      EXPECT_TRUE(
          keeps_extremes_in_place(triangle ? Operation::trmm : Operation::gemm,
                                  triangle ? random_triangle(type, n, random) : random_band(type, n, random),
                                  40, on_a_gpu_with(strategy), random))
          << strategy;
    }
  }
  EXPECT_GE(used, 3);
}

TEST_P(Structure, NoTrmmSpreadsThemWithoutScratch) {
  const Adjust none = [](Device&, Policy& policy) { policy.scratch_limit = 0; };
  EXPECT_TRUE(
      keeps_extremes_in_place(Operation::trmm, random_triangle(GetParam(), 70, random), 5, none, random));
}

TEST(Zeros, AnInfinityInOneFactorStopsAtTheOthersZeros) {
  constexpr Index n = 70;
  const Buffer a(queue(),
                 Host<float>(n, n, [](Index i, Index j) { return i + j == 0 ? INFINITY : 1; }).values);
  const Buffer<float> c(queue(), n * n);
  const Matrix<float> lower = triangular(a.matrix(n, n), Triangle::lower);
  gemm(queue(), 1, lower, lower, 0, c.matrix(n, n));
  const auto square = [](Index i, Index j) {
    return i < j ? 0 : j == 0 ? INFINITY : static_cast<float>(i - j + 1);
  };
  EXPECT_EQ(c.read(queue()), Host<float>(n, n, square).values);
}

TEST_P(Structure, ASolveSpreadsInfOnlyToLaterUnknowns) {
  constexpr Index n = 300;
  constexpr Index extreme_row = 149;
  const Type type = GetParam();
  for (const Index cols : {1, 40}) {
    Operand a(general(type, n, n, random).triangle(Triangle::lower, Outside::zero, Diagonal::stored), random);
    for_each_stored(a.view, [&](Index row, Index col) { a.set(row, col, row == col ? 1 : 0); });
    Operand b(general(type, n, cols, random), random);
    b.set(extreme_row, 0, INFINITY);
    submit(queue(), {cols == 1 ? Operation::trsv : Operation::trsm, {a.on_device(), b.on_device()}});
    const HostArray x = to_host(b.buffer, b.array);
    for_each_stored(b.view, [&](Index row, Index col) {
      if (row >= extreme_row && col == 0) return;
      ASSERT_EQ(x.get(address(b.view, row, col)), b.at(row, col)) << row << ", " << col << " of " << cols;
    });
  }
}

// Each unknown is its right-hand side plus the one before it, or with no band its right-hand side alone.
TEST(Zeros, SolvesSkipTheZerosBeyondABand) {
  constexpr Index n = 300;
  const Buffer a(queue(), Host<float>(2, n, [](Index i, Index) { return i == 0 ? 1 : -1; }).values);
  for (const Adjust& adjust : {Adjust(), on_a_gpu_with("")}) {
    for (const Index cols : {1, 20}) {
      for (const Index below : {0, 1}) {
        const Buffer b(queue(),
                       Host<float>(n, cols, [](Index i, Index) { return i == 9 ? INFINITY : 1; }).values);
        const View band = View::banded(Type::f32, a, n, n, below, 0, Layout::column_major, 2, 0);
        submit_adjusted(queue(),
                        {cols == 1 ? Operation::trsv : Operation::trsm, {band, b.matrix(n, cols).view()}}, {},
                        adjust);
        const auto solution = [&](Index i, Index) {
          return i == 9 || (i > 9 && below == 1) ? INFINITY : static_cast<float>(below * i + 1);
        };
        EXPECT_EQ(b.read(queue()), Host<float>(n, cols, solution).values) << cols << ", " << below;
      }
    }
  }
}

}  // namespace
}  // namespace kiln::test
