// A matrix product on its way to a plan. All of level 3 comes down to these.
#pragma once

#include "kernels/matmul/specs.hpp"
#include "model/operation.hpp"
#include "plan/planner.hpp"

namespace kiln {

/// c = alpha a transpose(b) + beta c, turned so that c's columns are contiguous if its rows were.
struct Product {
  /// `right` is k x n.
  Product(const Scalar& product_scale, const View& left, const View& right, const Scalar& c_scale,
          const View& result, const Epilogue& stage = {});

  [[nodiscard]] Index m() const { return c.rows; }
  [[nodiscard]] Index n() const { return c.cols; }
  [[nodiscard]] Index k() const { return a.cols; }
  [[nodiscard]] Index batch() const { return c.count; }
  [[nodiscard]] Type type() const { return arithmetic_type(c.type); }
  /// The type that the factors are multiplied in. A 16-bit factor is widened to meet one of floats.
  [[nodiscard]] Type factor_type() const { return a.type == b.type ? a.type : type(); }
  [[nodiscard]] bool is_fused() const { return kiln::is_fused(epilogue); }
  /// Whether c can hold sums over part of K without changing the result.
  [[nodiscard]] bool can_accumulate() const { return !is_16_bit(c.type) && !is_fused(); }

  /// The given rows and columns of c, over the given stretch of K.
  [[nodiscard]] Product part(Index row, Index rows, Index col, Index cols, Index first_k, Index depth) const;
  [[nodiscard]] Product some_items(Index first, Index count) const;

  View a;
  View b;
  View c;
  Scalar alpha;
  Scalar beta;
  Epilogue epilogue;
  bool transposed = false;
  bool both_ways = false;  // See ProductSpec.
  Index row_origin = 0;
  Index col_origin = 0;
  matmul::Guard guard = matmul::Guard::none;
  View guard_words{};
  Index b_guard = matmul::guard_words_per_factor;
};

void plan_product(Planner& planner, const Product& product);
/// With a strategy that the caller knows to be legal.
void plan_product(Planner& planner, const Product& product, const Strategy& strategy);

}  // namespace kiln
