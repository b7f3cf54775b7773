// The typed C++ routines, and what they refuse.
#include "host.hpp"

namespace kiln::test {
namespace {

using Floats = std::vector<float>;
using Complex = std::complex<float>;
using Complexes = std::vector<Complex>;

TEST(Interface, SymmetricAndHermitianFactorsComeFromOneTriangle) {
  const Buffer<float> a(queue(), {1, 2, NAN, 3});
  const Buffer<float> b(queue(), {1, 10});
  const Buffer<float> c(queue(), 2);
  symm(queue(), Side::right, Triangle::lower, 1, a.matrix(2, 2), b.matrix(1, 2), 0, c.matrix(1, 2));
  EXPECT_EQ(c.read(queue()), (Floats{21, 32}));

  const Buffer<Complex> h(queue(), {{1, NAN}, {NAN, NAN}, {0, 2}, {3, NAN}});
  const Buffer<Complex> x(queue(), {1, 10});
  const Buffer<Complex> y(queue(), 2);
  hemm(queue(), Side::left, Triangle::upper, 1, h.matrix(2, 2), x.matrix(2, 1), 0, y.matrix(2, 1));
  EXPECT_EQ(y.read(queue()), (Complexes{{1, 20}, {30, -2}}));
}

TEST(Interface, RankUpdatesWriteOneTriangle) {
  const Buffer<float> a(queue(), {1, 2});
  const Buffer<float> b(queue(), {10, 100});
  const Buffer<float> c(queue(), {0, 0, -1, 0});
  syrk(queue(), Triangle::lower, 1, a.matrix(2, 1), 0, c.matrix(2, 2));
  syr2k(queue(), Triangle::lower, 1, a.matrix(2, 1), b.matrix(2, 1), 1, c.matrix(2, 2));
  gemmt(queue(), Triangle::lower, 1000, a.matrix(2, 1), a.matrix(1, 2), 1, c.matrix(2, 2));
  EXPECT_EQ(c.read(queue()), (Floats{1021, 2122, -1, 4404}));

  const Buffer<Complex> x(queue(), {{0, 1}, {2, 0}});
  const Buffer<Complex> h(queue(), {0, -1, 0, 0});
  herk(queue(), Triangle::upper, 1, x.matrix(2, 1), 0, h.matrix(2, 2));
  her2k(queue(), Triangle::upper, Complex(1, 5), x.matrix(2, 1), x.matrix(2, 1), 1, h.matrix(2, 2));
  EXPECT_EQ(h.read(queue()), (Complexes{3, -1, {0, 6}, 12}));
}

TEST(Interface, TrsmUndoesTrmm) {
  const Buffer<float> a(queue(), {2, 3, NAN, 4});
  const Buffer<float> b(queue(), {1, 10});
  const Matrix<float> lower = triangular(a.matrix(2, 2), Triangle::lower);
  trmm(queue(), Side::right, 2, lower, b.matrix(1, 2));
  EXPECT_EQ(b.read(queue()), (Floats{64, 80}));
  trsm(queue(), Side::right, 0.5, lower, b.matrix(1, 2));
  EXPECT_EQ(b.read(queue()), (Floats{1, 10}));
}

template <class Attempt>
void expect_refusal(Fault fault, std::string_view operand, std::string_view words, Attempt attempt) {
  try {
    attempt();
    ADD_FAILURE() << "accepted, but expected: " << words;
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), fault) << error.what();
    EXPECT_EQ(error.operand(), operand) << error.what();
    EXPECT_NE(std::string_view(error.what()).find(words), std::string_view::npos) << error.what();
  }
}

TEST(Interface, ErrorsNameTheArgumentAndItsValues) {
  const Buffer x(queue(), Floats(12, 1));
  const Buffer c(queue(), Floats(12, 7));
  expect_refusal(Fault::dimension, "b", "(4 x 3 f32",
                 [&] { gemm(queue(), 1, x.matrix(2, 3), x.matrix(4, 3), 0, c.matrix(2, 3)); });
  expect_refusal(Fault::buffer_size, "c", "to 15, but its buffer holds 12",
                 [&] { gemm(queue(), 1, x.matrix(4, 3), x.matrix(3, 4), 0, c.matrix(4, 4)); });
  expect_refusal(Fault::buffer, "a", "no valid buffer",
                 [&] { gemm(queue(), 1, Matrix<float>(nullptr, 2, 2), x.matrix(2, 2), 0, c.matrix(2, 2)); });
  expect_refusal(Fault::leading_dimension, "matrix", "is 2 but must be at least 3",
                 [&] { return Matrix<float>(x, 3, 3, Layout::row_major, 2); });
  expect_refusal(Fault::value, "a", "must be triangular",
                 [&] { trsm(queue(), Side::left, 1, x.matrix(3, 3), c.matrix(3, 2)); });
  expect_refusal(Fault::queue, "", "queue",
                 [&] { gemm(nullptr, 1, x.matrix(2, 2), x.matrix(2, 2), 0, c.matrix(2, 2)); });
  EXPECT_EQ(c.read(queue()), Floats(12, 7));
}

TEST(Interface, OverlappingOutputsAreRefusedAndInterleavedOnesAreNot) {
  const Buffer x(queue(), Floats(4, 1));
  const Buffer c(queue(), Floats(16, 0));
  const Matrix<float> block = c.matrix(4, 4).block(0, 0, 2, 2);
  const auto into = [&](const Matrix<float>& result) {
    gemm(queue(), 1, x.matrix(2, 2), x.matrix(2, 2), 0, result);
  };
  for (const Index stride : {0, 1, 3, 5})
    expect_refusal(Fault::overlap, "c", "overlap", [&] { into(batched(block, 2, stride)); });
  const std::vector<GemmItem<float>> items{{0, 0, 10}, {0, 0, 0}, {0, 0, 7}};
  expect_refusal(Fault::overlap, "c", "overlap",
                 [&] { gemm_batched(queue(), x.matrix(2, 2), x.matrix(2, 2), block, items); });
  into(batched(block, 2, 2));
  EXPECT_EQ(c.read(queue()), (Floats{2, 2, 2, 2, 2, 2, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0}));
}

}  // namespace
}  // namespace kiln::test
