// Tile products by ordinary arithmetic, and the list of real products that every kind of multiply shares.
#pragma once

#include "model/strategy.hpp"
#include "tile/tile.hpp"

namespace kiln {

/// A float is the sum of this many bfloat16 planes.
inline constexpr int bf16_planes = 3;

/// One real product: part `a` of the left factor times part `b` of the right one.
/// A part is plane * components + component, so a real operand with one plane has only part 0.
struct Term {
  int a = 0;
  int b = 0;
  bool negate = false;
};

/// How factors that are complex, conjugated or split into planes multiply.
struct Terms {
  Terms(Type type, bool conjugate_a, bool conjugate_b, bool bf16x3);

  /// For each component of the result, its terms from the smallest to the largest.
  std::vector<std::vector<Term>> of_component;
  int parts = 1;
  /// The terms of a short stretch of K are summed apart and then added to the result in one rounding.
  bool summed_apart = false;
};

/// One value of K for a tile's rows or columns: for each part, a value for each register.
using Line = std::vector<Values>;

/// Appends `value`'s components to the parts of `line` that start at `first_part`, whole or lane by lane.
void append(Line& line, int first_part, const Number& value, bool by_lanes);

/// tile += a[k] b[k] for each k, where `a` holds vectors of rows and `b` scalars.
void multiply_add(Builder& builder, const Tile& tile, const std::vector<Line>& a, const std::vector<Line>& b,
                  const Terms& terms, Multiply multiply);

}  // namespace kiln
