#include "plan/level3/ranking.hpp"

#include <cmath>

#include "plan/level3/estimate.hpp"
#include "plan/level3/menu.hpp"
#include "plan/level3/route.hpp"

namespace kiln {
namespace {

double real(Index value) { return static_cast<double>(value); }

bool is_like(const Strategy& strategy, const Strategy& like) {
  return strategy.pipeline == like.pipeline && strategy.bf16x3 == like.bf16x3 &&
         (strategy.multiply == Multiply::tensor) == (like.multiply == Multiply::tensor);
}

std::optional<Strategy> fastest_legal(const Planner& planner, const Product& product, const Strategy* like) {
  const std::span<const Strategy> menu = matmul_menu(planner.device(), product.factor_type());
  const Estimator estimator(planner, product);
  std::array<double, longest_menu> times{};
  times.fill(INFINITY);
  const auto if_legal = [&](std::size_t index) -> std::optional<Strategy> {
    Strategy strategy = menu[index];
    if (like != nullptr) strategy.split_k = like->split_k;
    if (matmul_objection(planner, product, strategy).empty()) return strategy;
    times.at(index) = INFINITY;
    return std::nullopt;
  };
  // The small tiles come last, and small problems have the least time for a search.
  for (std::size_t index = menu.size(); index-- > 0;) {
    if (like != nullptr && !is_like(menu[index], *like)) continue;
    const Estimate estimate = estimator.estimate(menu[index]);
    times.at(index) = estimate.microseconds;
    if (const auto strategy = estimate.unbeatable ? if_legal(index) : std::nullopt) return strategy;
  }
  while (true) {
    auto* const least = std::min_element(times.begin(), times.end());
    if (std::isinf(*least)) return std::nullopt;
    if (const auto strategy = if_legal(static_cast<std::size_t>(least - times.begin()))) return strategy;
  }
}

}  // namespace

Strategy choose_matmul(Planner& planner, const Product& product) {
  const auto best = [&](const Strategy* like) { return fastest_legal(planner, product, like); };
  return planner.choose(
      {{Family::matmul, product.factor_type(), product.m(), product.n(), product.k(), product.batch()},
       best,
       [&](const Strategy& strategy) { return std::string(matmul_objection(planner, product, strategy)); },
       [&] { return matmul_candidates(planner.device(), product.factor_type()); }});
}

Division divide_work(const Planner& planner, const Product& product, const Strategy& strategy) {
  return strategy.split_k != 0 ? Division{strategy.split_k}
                               : Estimator(planner, product).estimate(strategy).division;
}

std::pair<Index, Index> tile_size(const Device& device, const Product& product, const Strategy& strategy,
                                  Index splits) {
  if (strategy.pipeline != Pipeline::panels) return {strategy.tile_m, strategy.tile_n};
  const auto even_share = [](Index extent, Index parts, Index multiple) {
    return round_up(ceil_div(extent, parts), multiple);
  };
  Index down = ceil_div(product.m(), strategy.tile_m);
  Index across = ceil_div(product.n(), strategy.tile_n);
  // Threads draw units as they go. A few for each evens out the load, if each is worth waking a thread for.
  const double multiplications =
      real(product.m()) * real(product.n()) * real(product.k()) * real(product.batch() / splits + 1);
  const bool uneven = is_banded(product.a) || is_banded(product.b) || is_banded(product.c);
  const Index wanted = multiplications < 2e6 ? 1
                                             : device.compute_units * (multiplications < 1e8 ? 1
                                                                       : uneven              ? 4
                                                                                             : 2);
  for (Index units = down * across * product.batch();
       units < wanted || (units < 4 * wanted && wanted > 1 && units % device.compute_units != 0);
       units = down * across * product.batch()) {
    // A narrower unit packs a again; a lower one only reads b again.
    const bool can_lower = product.m() / (down + 1) >= strategy.item_m;
    const bool can_narrow = product.n() / (across + 1) >= strategy.item_n;
    if (!can_lower && !can_narrow) break;
    ++(can_lower && (!can_narrow || product.m() / down * 4 > product.n() / across) ? down : across);
  }
  return {even_share(product.m(), down, strategy.item_m), even_share(product.n(), across, strategy.item_n)};
}

}  // namespace kiln
