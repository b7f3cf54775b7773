// Solves a diagonal block of a triangular system for many right-hand sides, by substitution.
#pragma once

#include "kernels/spec.hpp"
#include "model/form.hpp"
#include "model/strategy.hpp"

namespace kiln {

/// b = alpha inverse(a) b, where a has at most tile_m rows. The views are a and b, the scalar is alpha, and
/// the integer is 1 if a is upper triangular. A group solves tile_n columns of one batch item.
struct TrisolveSpec {
  Strategy strategy;
  Form a;
  Form b;
  bool multiplies = false;  // b = alpha a b instead, which only panels do.
  bool narrow_f64 = false;

  /// The work-items that hold one item of the strategy.
  [[nodiscard]] int worker_size() const;
  [[nodiscard]] int group_size() const;
  /// After each line in local memory.
  [[nodiscard]] int padding() const;
  [[nodiscard]] Index local_bytes() const;
};
void generate(Builder& builder, const TrisolveSpec& spec);

}  // namespace kiln
