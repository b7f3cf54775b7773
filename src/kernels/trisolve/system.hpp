// What the two solvers share.
#pragma once

#include "kernels/trisolve/spec.hpp"
#include "tile/operand.hpp"

namespace kiln::trisolve {

/// One group's system in the order of solving: an upper triangle is a lower one read backwards.
struct System {
  System(Builder& builder, const TrisolveSpec& spec);

  /// The row of a and b that is solved at `step`.
  [[nodiscard]] Value row(const Value& step) const { return first_row + direction * step; }
  /// Whether a row's equation has a term for the unknown that is solved `distance` steps earlier.
  [[nodiscard]] Value reaches(const Value& distance) const {
    return a.form().banded ? distance <= max(a.lower(), a.upper()) : Value::truth(true);
  }

  Value tiles;
  Value item;
  Value col;  // The group's first column of b.
  Operand a;
  Operand off_diagonal;  // a without its rule for the diagonal.
  Operand b;
  Number alpha;
  Value size;
  Value first_row;
  Value direction;
};

/// target += a * x, as fused multiply-adds.
void add_product(Builder& builder, const Number& target, const Number& a, const Number& x);

void solve_staged(Builder& builder, const TrisolveSpec& spec);
void solve_by_vectors(Builder& builder, const TrisolveSpec& spec);

}  // namespace kiln::trisolve
