#include "plan/level3/product.hpp"

#include "plan/level3/ranking.hpp"
#include "plan/level3/steps.hpp"

namespace kiln {
namespace {

Index half_of(Index extent) {
  const Index granule = extent > 2048 ? 256 : smallest_part;
  return round_up(extent / 2, granule);
}

/// Plans the product in parts that need less scratch, or smaller images.
void plan_parts(Planner& planner, const Product& product, const Strategy& strategy) {
  if (product.batch() > 1) {
    const Index half = product.batch() / 2;
    plan_product(planner, product.some_items(0, half));
    return plan_product(planner, product.some_items(half, product.batch() - half));
  }
  const Index m = product.m();
  const Index n = product.n();
  const Index k = product.can_accumulate() ? product.k() : 0;
  // Cutting K costs a pass over c, so it waits until K is much the longest, or is what overflows an image.
  const bool too_deep = strategy.pipeline == Pipeline::image && k > planner.device().image_height;
  const bool cut_k =
      k > smallest_part && (too_deep || k > 2 * std::max(m, n) || std::max(m, n) <= smallest_part);
  const Index longest = cut_k ? k : std::max(m, n);
  const Index cut = half_of(longest);
  const bool all =
      has_diagonal_rule(product.a) || has_diagonal_rule(product.b) || has_diagonal_rule(product.c);
  const Index row_step = all || (!cut_k && m == longest) ? cut : m;
  const Index col_step = all || (!cut_k && m != longest) ? cut : n;
  const Index k_step =
      k > 0 && (cut_k || has_diagonal_rule(product.a) || has_diagonal_rule(product.b)) ? cut : product.k();
  for (Index col = 0; col < n; col += col_step) {
    for (Index row = 0; row < m; row += row_step) {
      for (Index first = 0; first < product.k(); first += k_step) {
        plan_product(planner, product.part(row, std::min(row_step, m - row), col, std::min(col_step, n - col),
                                           first, std::min(k_step, product.k() - first)));
      }
    }
  }
}

void change_biases(Epilogue& epilogue, const std::function<View(const View&)>& changed) {
  if (!is_empty(epilogue.bias)) epilogue.bias = changed(epilogue.bias);
  for (View& bias : epilogue.more_biases) bias = changed(bias);
}

bool stores_nothing(const View& view) {
  return view.outside == Outside::zero && (view.lower <= -view.cols || view.upper <= -view.rows);
}

}  // namespace

Product::Product(const Scalar& product_scale, const View& left, const View& right, const Scalar& c_scale,
                 const View& result, const Epilogue& stage)
    : a(left), b(right.transposed()), c(result), alpha(product_scale), beta(c_scale), epilogue(stage) {
  c.outside = Outside::zero;
  if (form_of(c).contiguous != Contiguous::cols) return;
  std::swap(a, b);
  c = c.transposed();
  change_biases(epilogue, &View::transposed);
  transposed = true;
}

Product Product::part(Index row, Index rows, Index col, Index cols, Index first_k, Index depth) const {
  Product piece = *this;
  piece.a = a.block(row, first_k, rows, depth);
  piece.b = b.block(col, first_k, cols, depth);
  piece.c = c.block(row, col, rows, cols);
  change_biases(piece.epilogue, [&](const View& bias) { return bias.block(row, col, rows, cols); });
  if (first_k > 0) piece.beta = 1;
  piece.row_origin += row;
  piece.col_origin += col;
  return piece;
}

Product Product::some_items(Index first, Index count) const {
  Product some = *this;
  for (View* view : {&some.a, &some.b, &some.c}) *view = items(*view, first, count);
  change_biases(some.epilogue, [&](const View& bias) { return items(bias, first, count); });
  for (Scalar* scalar : {&some.alpha, &some.beta}) scalar->offset += scalar->listed ? first : 0;
  return some;
}

void plan_product(Planner& planner, const Product& product) {
  if (is_empty(product.c) || stores_nothing(product.c)) return;
  if (product.k() == 0 || product.alpha.is(0) || stores_nothing(product.a) || stores_nothing(product.b)) {
    if (!product.beta.is(1) || product.is_fused()) launch_scaling(planner, product);
    return;
  }
  plan_product(planner, product, choose_matmul(planner, product));
}

void plan_product(Planner& planner, const Product& product, const Strategy& strategy) {
  if (Route(planner, product, strategy).fits(planner, product))
    return launch_product(planner, product, strategy);
  plan_parts(planner, product, strategy);
}

}  // namespace kiln
