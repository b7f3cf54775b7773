// A call as the naive reference sees it. The headers of this folder need only the standard library, because
// `kiln ktest` copies them into each reproducer.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

namespace reference {

using Index = std::int64_t;
using Number = std::complex<double>;

// clang-format off
enum class Operation {
  swap, scal, copy, axpby, had, rot, rotm, rotg, rotmg, dot, nrm2, asum, sum, amax, amin, max, min,
  gemv, trmv, trsv, rank1, rank2, matcopy, gemm, rank2k, trmm, trsm,
};
// clang-format on
enum class Access { read, write, update };
enum class Outside { zero, mirror, conjugate_mirror };
enum class Diagonal { stored, unit, real };
enum class Data { random, positive, unit, sawtooth };

/// A matrix in one of the problem's arrays. Element (i, j) is stored if -lower <= j - i <= upper.
struct Operand {
  std::size_t array = 0;
  Access access = Access::read;
  Index offset = 0;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;
  Index batch_stride = 0;
  Index lower = 0;
  Index upper = 0;
  int row_growth = 0;  // Packed storage: the change in stride from each row, or column, to the next.
  int col_growth = 0;
  bool conjugate = false;
  Outside outside = Outside::zero;
  Diagonal diagonal = Diagonal::stored;
  double rounding = 0;  // The relative error of storing a result in fewer bits than the arithmetic has.
  double tiniest = 0;   // The absolute error that underflow may cause.
  std::vector<Index> item_offsets{};

  [[nodiscard]] bool stores(Index i, Index j) const { return -lower <= j - i && j - i <= upper; }
  [[nodiscard]] Index address(Index i, Index j, Index item) const {
    return offset + i * row_stride + j * col_stride + row_growth * (i * (i - 1) / 2) +
           col_growth * (j * (j - 1) / 2) +
           (item_offsets.empty() ? item * batch_stride : item_offsets[static_cast<std::size_t>(item)]);
  }
};

struct Position {
  std::size_t operand = 0;
  Index row = 0;
  Index col = 0;
  Index item = 0;
};

inline double magnitude(Number value) { return std::abs(value.real()) + std::abs(value.imag()); }
inline bool is_finite(Number value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

/// A value, and what it would be if nothing in its sum cancelled. Rounding errors scale with the second.
struct Sum {
  Number value = 0;
  double size = 0;

  Sum() = default;
  Sum(Number exact) : value(exact), size(magnitude(exact)) {}
  Sum(Number total, double total_size) : value(total), size(total_size) {}
  friend Sum operator+(const Sum& a, const Sum& b) { return {a.value + b.value, a.size + b.size}; }
  friend Sum operator*(const Sum& a, const Sum& b) {
    const bool real = a.value.imag() == 0 && b.value.imag() == 0;
    return {real ? Number(a.value.real() * b.value.real()) : a.value * b.value, a.size * b.size};
  }
};

/// For a solve, `actual` is the triangle times the solution, and `expected` is the right-hand side.
struct Comparison {
  Number actual;
  Number expected;
  double bound = 0;

  [[nodiscard]] bool agrees() const {
    if (actual == expected) return true;
    if (is_finite(expected)) {
      return is_finite(actual) && std::abs(actual.real() - expected.real()) <= bound &&
             std::abs(actual.imag() - expected.imag()) <= bound;
    }
    // Complex arithmetic may turn one infinite part into NaN in either part.
    if (expected.imag() != 0) return !is_finite(actual);
    return std::isnan(expected.real()) && std::isnan(actual.real());
  }
};

struct Problem {
  Operation operation = Operation::gemm;
  std::vector<Operand> operands{};
  std::vector<Number> alphas{};  // One, or one for each item.
  std::vector<Number> betas{};
  Index batch = 1;
  Index index_base = 0;
  bool complex = false;
  double epsilon = 0;  // Of the arithmetic.
  Data data = Data::random;
  std::uint64_t seed = 1;
  bool steady = false;  // Inputs on which thousands of calls in a row neither overflow nor underflow.
  Index period = 0;     // If not zero, every vector's array repeats after this many elements.
  /// Allows what peers do: amax may return any of several equals, and partial sums may be rounded to 16 bits.
  bool lenient = false;
  /// An element of an array before the call, and after it.
  std::function<Number(std::size_t array, Index address)> before{}, after{};

  [[nodiscard]] Number alpha(Index item) const {
    return alphas[static_cast<std::size_t>(item) % alphas.size()];
  }
  [[nodiscard]] Number beta(Index item) const { return betas[static_cast<std::size_t>(item) % betas.size()]; }
  [[nodiscard]] bool is(std::initializer_list<Operation> any) const {
    return std::find(any.begin(), any.end(), operation) != any.end();
  }
  [[nodiscard]] bool solves() const { return is({Operation::trsv, Operation::trsm}); }
  [[nodiscard]] bool triangular() const { return solves() || is({Operation::trmv, Operation::trmm}); }

  /// Calls `visit` with the position of each element that an operand stores.
  template <class Visit>
  void for_each_stored(std::size_t operand, Visit visit) const {
    const Operand& of = operands[operand];
    for (Index item = 0; item < batch; ++item) {
      for (Index col = 0; col < of.cols; ++col) {
        const Index last = std::min(of.rows - 1, col + of.lower);
        for (Index row = std::max<Index>(0, col - of.upper); row <= last; ++row)
          visit(Position{operand, row, col, item});
      }
    }
  }

  /// The most products that one output element sums.
  [[nodiscard]] Index terms() const {
    const Operand& a = operands[0];
    if (operation >= Operation::dot && operation <= Operation::min) return a.rows;
    if (!triangular() && !is({Operation::gemv, Operation::gemm, Operation::rank2k})) return 2;
    const Index in_a_row = std::min(a.cols, 2 * (std::min(a.lower, a.cols) + std::min(a.upper, a.cols)) + 1);
    return operation == Operation::rank2k ? 2 * in_a_row : in_a_row;
  }

  /// A sum of n products errs by at most n roundings of its size. Rounding errors differ in sign, so a long
  /// sum stays within a few times sqrt(n) of them (Higham and Mary, 2019). `epsilon` is two roundings: one
  /// for the result, and one for the reference.
  [[nodiscard]] double bound(std::size_t operand, const Sum& sum) const {
    if (sum.size == 0) return 0;
    const auto n = static_cast<double>(terms());
    const double arithmetic = (std::min(n, 2 * std::sqrt(n)) + 4) * epsilon * sum.size;
    // Solves and rotmg are judged by sums of their rounded outputs, so the rounding is in every term.
    const double rounded = solves() || lenient             ? sum.size
                           : operation == Operation::rotmg ? 3 * sum.size
                                                           : magnitude(sum.value);
    return arithmetic + operands[operand].rounding * (rounded + arithmetic) + operands[operand].tiniest;
  }
};

}  // namespace reference
