#include "tune/order.hpp"

#include <cmath>

namespace kiln {
namespace {

/// About the number of doublings and switches between two strategies.
double distance(const Strategy& a, const Strategy& b) {
  const auto tensor = [](const Strategy& strategy) { return strategy.multiply == Multiply::tensor; };
  double sum = a.pipeline != b.pipeline || a.bf16x3 != b.bf16x3 || tensor(a) != tensor(b) ? 6 : 0;
  if (a.multiply != b.multiply) sum += 1.5;
  for (const auto size : {&Strategy::tile_m, &Strategy::tile_n, &Strategy::tile_k, &Strategy::item_m,
                          &Strategy::item_n, &Strategy::vector, &Strategy::stages})
    sum += std::abs(std::log2(static_cast<double>(a.*size) / b.*size));
  return sum + (a.split_k != b.split_k ? 1 : 0);
}

/// The logarithm of a time: the mean of the measured ones, with most weight on the nearest, and a little more
/// for each step from the fastest.
double guess(const Strategy& candidate, const std::vector<Timed>& timed, const Timed& fastest) {
  double sum = 0;
  double weights = 0;
  for (const Timed& other : timed) {
    const double weight = std::exp2(-2 * distance(candidate, other.strategy));
    sum += weight * std::log(std::min(other.seconds / fastest.seconds, 2.0));
    weights += weight;
  }
  return sum / weights + 0.03 * distance(candidate, fastest.strategy);
}

}  // namespace

void sort_by_promise(std::vector<Strategy>& candidates, const std::vector<Timed>& timed) {
  const Timed& fastest = *std::min_element(
      timed.begin(), timed.end(), [](const Timed& a, const Timed& b) { return a.seconds < b.seconds; });
  std::vector<Timed> guessed;
  guessed.reserve(candidates.size());
  for (const Strategy& candidate : candidates)
    guessed.push_back({candidate, guess(candidate, timed, fastest)});
  std::stable_sort(guessed.begin(), guessed.end(),
                   [](const Timed& a, const Timed& b) { return a.seconds < b.seconds; });
  std::transform(guessed.begin(), guessed.end(), candidates.begin(),
                 [](const Timed& each) { return each.strategy; });
}

}  // namespace kiln
