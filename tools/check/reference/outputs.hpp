// What each operation should give, worked out naively and one element at a time.
#pragma once

#include "check/reference/problem.hpp"

namespace reference {

/// Works out what one item's outputs should be.
class Evaluator {
 public:
  Evaluator(const Problem& problem, Index item)
      : problem_(problem), item_(item), alpha_(problem.alpha(item)), beta_(problem.beta(item)) {}

  [[nodiscard]] Comparison compare(std::size_t operand, Index i, Index j) const {
    using enum Operation;
    const Number actual = stored(problem_.after, operand, i, j);
    if (problem_.is({swap, copy})) return {actual, in(1 - operand, i)};
    if (problem_.is({amax, amin, max, min})) return compare_index(actual);
    if (problem_.operation == rotmg) return compare_rotmg(operand, i);
    if (changes_nothing()) return {actual, stored(problem_.before, operand, i, j)};
    if (problem_.solves()) {
      if (alpha_ == 0.0) return {actual, 0};
      const Sum image = product(i, j, problem_.after);
      return {image.value, alpha_ * in(1, i, j), problem_.bound(operand, image)};
    }
    Sum right = expected(operand, i, j);
    if (i == j && problem_.operands[operand].diagonal == Diagonal::real) right.value.imag(0);
    return {actual, right.value, problem_.bound(operand, right)};
  }

 private:
  using Memory = std::function<Number(std::size_t, Index)>;

  [[nodiscard]] Number stored(const Memory& memory, std::size_t operand, Index i, Index j = 0) const {
    const Operand& of = problem_.operands[operand];
    return memory(of.array, of.address(i, j, item_));
  }

  [[nodiscard]] Number element(const Memory& memory, std::size_t operand, Index i, Index j) const {
    const Operand& of = problem_.operands[operand];
    if (!of.stores(i, j)) {
      if (of.outside == Outside::zero || !of.stores(j, i)) return 0;
      const Number image = element(memory, operand, j, i);
      return of.outside == Outside::mirror ? image : std::conj(image);
    }
    if (i == j && of.diagonal == Diagonal::unit) return 1;
    const Number value = stored(memory, operand, i, j);
    if (i == j && of.diagonal == Diagonal::real) return value.real();
    return of.conjugate ? std::conj(value) : value;
  }

  [[nodiscard]] Number in(std::size_t operand, Index i, Index j = 0) const {
    return element(problem_.before, operand, i, j);
  }

  /// The quick returns of reference BLAS.
  [[nodiscard]] bool changes_nothing() const {
    using enum Operation;
    const bool no_terms = problem_.operands[0].cols == 0;
    if (problem_.is({rank1, rank2})) return alpha_ == 0.0;
    if (problem_.operation == gemv && no_terms) return true;
    return problem_.is({gemm, rank2k}) && (no_terms || alpha_ == 0.0) && beta_ == 1.0;
  }

  /// Element (i, j) of the first operand times the second, which is taken from `memory`.
  [[nodiscard]] Sum product(Index i, Index j, const Memory& memory) const {
    const Operand& a = problem_.operands[0];
    const Index mirrored = a.outside == Outside::zero ? 0 : std::max(a.lower, a.upper);
    const Index last = std::min(a.cols - 1, i + std::max(a.upper, mirrored));
    Sum sum;
    for (Index k = std::max<Index>(0, i - std::max(a.lower, mirrored)); k <= last; ++k)
      sum = sum + Sum(in(0, i, k)) * element(memory, 1, k, j);
    return sum;
  }

  /// The sum of term(i) over the first operand's elements.
  template <class Term>
  [[nodiscard]] auto total(Term term) const {
    const Index n = problem_.operands[0].rows;
    const Index period = problem_.period == 0 ? n + 1 : problem_.period;
    decltype(term(0)) head{}, whole{};
    for (Index i = 0; i < std::min(n, period); ++i) {
      whole = whole + term(i);
      if (i + 1 == n % period) head = whole;
    }
    for (Index repeat = 0; repeat < n / period; ++repeat) head = head + whole;
    return head;
  }

  /// alpha times `term`, which is not evaluated if alpha is zero.
  template <class Term>
  [[nodiscard]] Sum scaled(Term term) const {
    return alpha_ == 0.0 ? Sum() : Sum(alpha_) * term();
  }

  [[nodiscard]] Sum expected(std::size_t operand, Index i, Index j) const {
    const auto kept = [&] { return beta_ == 0.0 ? Sum() : Sum(beta_) * in(operand, i, j); };
    const auto outer = [&](Index row, Index col) { return Sum(alpha_) * in(0, row) * in(1, col); };
    const auto inner = [&](Index row, Index col) {
      return scaled([&] { return product(row, col, problem_.before); });
    };
    const auto mirror = [&](const Sum& sum) {
      return problem_.operands[operand].outside == Outside::mirror ? sum
                                                                   : Sum(std::conj(sum.value), sum.size);
    };
    switch (problem_.operation) {
      case Operation::scal: return Sum(alpha_) * in(0, i);
      case Operation::axpby:
      case Operation::matcopy: return scaled([&] { return in(0, i, j); }) + kept();
      case Operation::had: return scaled([&] { return Sum(in(0, i)) * in(1, i); }) + kept();
      case Operation::rot: return rotated({alpha_, -beta_, beta_, alpha_}, operand, in(0, i), in(1, i));
      case Operation::rotm: return rotated(rotm_matrix(problem_.before, 2), operand, in(0, i), in(1, i));
      case Operation::rotg: return rotg_outputs()[operand];
      case Operation::dot: return total([&](Index k) { return Sum(in(0, k)) * in(1, k); });
      case Operation::asum: return total([&](Index k) { return Sum(magnitude(in(0, k))); });
      case Operation::sum: return total([&](Index k) { return Sum(in(0, k)); });
      case Operation::nrm2: {
        const auto square = [&](Index k) { return std::norm(std::complex<long double>(in(0, k))); };
        return Number(static_cast<double>(std::sqrt(total(square))));
      }
      case Operation::rank1: return outer(i, j) + in(2, i, j);
      case Operation::rank2: return outer(i, j) + mirror(outer(j, i)) + in(2, i, j);
      case Operation::rank2k: return inner(i, j) + mirror(inner(j, i)) + kept();
      default: return inner(i, j) + kept();
    }
  }

  using Rotation = std::array<Number, 4>;  // 2 x 2, by columns.

  static Sum rotated(const Rotation& h, std::size_t row, Number x, Number y) {
    return Sum(h[row]) * x + Sum(h[row + 2]) * y;
  }

  [[nodiscard]] Rotation rotm_matrix(const Memory& memory, std::size_t operand) const {
    const auto param = [&](Index i) { return stored(memory, operand, i); };
    if (param(0) == -2.0) return {1, 0, 0, 1};
    if (param(0) == -1.0) return {param(1), param(2), param(3), param(4)};
    if (param(0) == 0.0) return {1, param(2), param(3), 1};
    if (param(0) == 1.0) return {param(1), -1, 1, param(4)};
    return {NAN, NAN, NAN, NAN};
  }

  /// r, z, c and s.
  [[nodiscard]] std::array<Number, 4> rotg_outputs() const {
    const Number a = in(0, 0);
    const Number b = in(1, 0);
    if (b == 0.0) return {a, 0, 1, 0};
    const double length = std::hypot(std::abs(a), std::abs(b));
    if (problem_.complex) {
      const Number direction = a == 0.0 ? 1 : a / std::abs(a);
      return {direction * length, b, std::abs(a) / length, direction * std::conj(b) / length};
    }
    const bool a_larger = std::abs(a) > std::abs(b);
    const double r = std::copysign(length, (a_larger ? a : b).real());
    return {r, a_larger ? b / r : a == 0.0 ? 1 : r / a, a / r, b / r};
  }

  /// The defining property: H (x1, y1) = (new x1, 0), and transpose(H) (new D) H = D.
  [[nodiscard]] Comparison compare_rotmg(std::size_t operand, Index i) const {
    const Rotation h = rotm_matrix(problem_.after, 4);
    const auto now = [&](std::size_t which) { return stored(problem_.after, which, 0); };
    const auto gram = [&](std::size_t p, std::size_t q) {
      return Sum(now(0)) * h[2 * p] * h[2 * q] + Sum(now(1)) * h[2 * p + 1] * h[2 * q + 1];
    };
    const auto equal = [&](const Sum& sum, Number to) {
      return Comparison{sum.value, to, problem_.bound(operand, sum)};
    };
    if (operand < 2) return equal(gram(operand, operand), in(operand, 0));
    if (operand == 2) return equal(rotated(h, 0, in(2, 0), in(3, 0)), now(2));
    return equal(i == 0 ? rotated(h, 1, in(2, 0), in(3, 0)) : gram(0, 1), 0);
  }

  /// One total order: NaN, then the best key, then the lowest index.
  [[nodiscard]] Comparison compare_index(Number actual) const {
    using enum Operation;
    const Index n = problem_.operands[0].rows;
    if (n == 0) return {actual, 0};
    const auto key = [&](Index i) {
      double value = problem_.complex || problem_.is({amax, amin}) ? magnitude(in(0, i)) : in(0, i).real();
      if (problem_.epsilon > 1e-10) value = static_cast<float>(value);
      return problem_.is({amax, max}) ? value : -value;
    };
    Index best = 0;
    for (Index i = 1; i < (problem_.period == 0 ? n : std::min(n, problem_.period)); ++i) {
      if (!std::isnan(key(best)) && !(key(i) <= key(best))) best = i;
    }
    const Index found = static_cast<Index>(actual.real()) - problem_.index_base;
    if (problem_.lenient && found >= 0 && found < n && key(found) == key(best)) best = found;
    return {actual, static_cast<double>(best + problem_.index_base)};
  }

  const Problem& problem_;
  Index item_;
  Number alpha_;
  Number beta_;
};

inline Comparison compare(const Problem& problem, const Position& at) {
  return Evaluator(problem, at.item).compare(at.operand, at.row, at.col);
}

}  // namespace reference
