#include "plan/level3/ranking.hpp"

#include <cmath>

#include "plan/level3/menu.hpp"
#include "plan/level3/route.hpp"

namespace kiln {
namespace {

struct Estimate {
  double microseconds = 0;
  Division division;
};

double real(Index value) { return static_cast<double>(value); }

Estimate estimate_on_cpu(const Device& device, const Product& product, const Strategy& s) {
  const Index tiles = ceil_div(product.m(), s.item_m) * ceil_div(product.n(), s.item_n);
  const double padded = real(tiles) * s.item_m * s.item_n;
  const double vectors = real(s.item_m / s.vector);
  // Loads compete with the multiplications, and a small block of a means more sweeps over b.
  const double cost = padded * (1 + (vectors + s.item_n) / (vectors * s.item_n) / 2) * (1 + 16.0 / s.tile_k);
  Estimate estimate{cost * (s.pipeline == Pipeline::panels ? 1 : 100), {}};
  const bool small_result =
      product.m() <= s.tile_m && product.n() <= 128 && product.batch() < device.compute_units;
  if (small_result)
    estimate.division.splits =
        std::clamp<Index>(product.k() * product.m() * product.n() >> 21, 1, Index{2} * device.compute_units);
  estimate.division.splits = std::min(estimate.division.splits, ceil_div(product.k(), s.tile_k));
  return estimate;
}

Estimate estimate_on_gpu(const Planner& planner, const Product& product, const Strategy& s) {
  const Device& device = planner.device();
  const Index tiles = ceil_div(product.m(), s.tile_m) * ceil_div(product.n(), s.tile_n) * product.batch();
  Estimate estimate{real(ceil_div(tiles, device.compute_units)) * s.tile_m * s.tile_n *
                        (1 + 32.0 / s.tile_m + 32.0 / s.tile_n),
                    {}};
  if (s.multiply == Multiply::tensor) estimate.microseconds /= s.pipeline == Pipeline::hopper ? 3 : 2;
  if (s.pipeline == Pipeline::image) estimate.microseconds *= 10;
  if (tiles * 2 < device.compute_units)
    estimate.division.splits = std::clamp<Index>(product.k() / 256, 1, device.compute_units / tiles);
  return estimate;
}

Estimate estimate(const Planner& planner, const Product& product, const Strategy& strategy) {
  return planner.device().cpu ? estimate_on_cpu(planner.device(), product, strategy)
                              : estimate_on_gpu(planner, product, strategy);
}

}  // namespace

Strategy choose_matmul(Planner& planner, const Product& product) {
  const auto best = [&](const Strategy* like) {
    std::optional<Strategy> chosen;
    double least = INFINITY;
    for (const Strategy& strategy : matmul_menu(planner.device(), product.a.type)) {
      if (like != nullptr &&
          (strategy.pipeline != like->pipeline || strategy.bf16x3 != like->bf16x3 ||
           (strategy.multiply == Multiply::tensor) != (like->multiply == Multiply::tensor))) {
        continue;
      }
      const double time = estimate(planner, product, strategy).microseconds;
      if (time >= least || !matmul_objection(planner, product, strategy).empty()) continue;
      least = time;
      chosen = strategy;
    }
    if (chosen && like != nullptr) chosen->split_k = like->split_k;
    return chosen;
  };
  return planner.choose(
      {{Family::matmul, product.a.type, product.m(), product.n(), product.k(), product.batch()},
       best,
       [&](const Strategy& strategy) { return std::string(matmul_objection(planner, product, strategy)); },
       [&] { return matmul_candidates(planner.device(), product.a.type); }});
}

Division divide_work(const Planner& planner, const Product& product, const Strategy& strategy) {
  return strategy.split_k != 0 ? Division{strategy.split_k} : estimate(planner, product, strategy).division;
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
