// One call with its inputs in host memory, ready to be run anywhere and checked.
#pragma once

#include <random>
#include <string>

#include "blas/routines.hpp"
#include "check/reference/problem.hpp"

namespace kiln {

using Random = std::mt19937_64;
using reference::Comparison;
using reference::Data;
using reference::Position;

/// From `low` to `high` inclusive, and the same with every standard library.
inline Index between(Random& random, Index low, Index high) {
  return low + static_cast<Index>(random() % static_cast<std::uint64_t>(high - low + 1));
}

/// The elements from the lowest to the highest that one item of an operand spans.
Index item_span(const Arguments& arguments, std::size_t operand);

/// Gives each operand whose Placement is still the default the least leading dimension and batch stride.
Arguments packed_tightly(Arguments arguments);
/// Gives each of them an offset, leading dimension, increment and batch stride of its own.
Arguments scattered(Arguments arguments, Random& random);

/// Random flags, scalars that are sometimes 0 or 1, and sizes up to `largest` that are sometimes 0 or 1.
/// Placements stay at their defaults, and the batch at 1.
Arguments random_arguments(Routine routine, Type type, Random& random, Index largest = 40);

/// The contents of one buffer. If `bytes` holds fewer than `size` elements, they repeat.
struct HostArray {
  Type type = Type::f32;
  Index size = 0;
  std::vector<std::byte> bytes{};

  [[nodiscard]] Index size_in_bytes() const { return size * bytes_of(type); }
  [[nodiscard]] std::complex<double> get(Index address) const;
  void set(Index address, std::complex<double> value);
  /// The same contents with every element present.
  [[nodiscard]] HostArray expanded() const;
};

/// Every byte of memory that must not be read. It makes a NaN of each floating-point type.
inline constexpr std::byte poison{0xff};

struct Filling {
  Data data = Data::random;
  std::uint64_t seed = 1;
  /// Makes inputs quickly and fit for many calls in a row, instead of poisoning what must not be read.
  bool for_timing = false;
};

class Trial {
 public:
  /// Each operand gets the smallest array that holds it. Scalars must be values. The lists must outlive this.
  explicit Trial(const Arguments& arguments, const Filling& filling = {});

  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  /// In BLAS order, which an operand of `problem` gives as its `array`.
  [[nodiscard]] const std::vector<HostArray>& arrays() const { return arrays_; }
  /// Its operands are in the order of the routine's Operation.
  [[nodiscard]] const reference::Problem& problem() const { return problem_; }

  /// Overwrites one element of BLAS operand `operand`, as it is stored. Not for timing inputs.
  void set(std::size_t operand, Index row, Index col, std::complex<double> value, Index item = 0);
  [[nodiscard]] Index address(std::size_t operand, Index row, Index col, Index item = 0) const;

  using Reader = std::function<std::complex<double>(std::size_t array, Index address)>;
  /// The problem, with the arrays before the call and `after` it.
  [[nodiscard]] reference::Problem problem(Reader after) const;
  [[nodiscard]] std::string describe(const Position& at, const Comparison& comparison) const;

 private:
  void fill_poisoned();
  void fill_for_timing();

  Arguments arguments_;
  reference::Problem problem_;
  std::vector<HostArray> arrays_;
};

/// The call as the reference takes it, and the smallest array that holds one of its BLAS operands.
reference::Problem reference_problem(const Arguments& arguments);
Index array_size(const Arguments& arguments, std::size_t operand);

}  // namespace kiln
