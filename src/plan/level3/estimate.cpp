// The constants are in microseconds and fit an H100. Other GPUs have the same trade-offs in other units, and
// only the order of the estimates matters.
#include "plan/level3/estimate.hpp"

#include <cmath>

namespace kiln {
namespace {

// Real multiply-adds that one compute unit does in a microsecond.
constexpr double fma_rate = 253e3;
constexpr double mma_f64_rate = 258e3;
constexpr double mma_16_rate = 1.6e6;
constexpr double wgmma_rate = 3.2e6;
// Bytes in a microsecond: from the cache to one compute unit, and through the whole device's memory.
constexpr double load_rate = 55e3;
constexpr double tensor_copy_rate = 73e3;
constexpr double memory_rate = 2.2e6;
// What each launch adds on the device, and what it takes on the host.
constexpr double launch_gap = 2.5;
constexpr double launch_work = 7;

double real(Index value) { return static_cast<double>(value); }
double whole(double value) { return real(static_cast<Index>(value)); }
double parts(double extent, double size) { return whole((extent - 0.5) / size) + 1; }

bool suits_tensor_cores(const View& view) { return !is_16_bit(view.type) || form_of(view, 8).aligned > 1; }

}  // namespace

struct Estimator::Costs {
  double per_k = 0;     // One tile's time for one value of K, on a busy compute unit.
  double per_step = 0;  // The least that a step takes: the latency that its copy does not hide.
  double per_tile = 0;  // Starting and writing a tile.
  double step = 1;
  double warps = 1;     // In one tile.
  double resident = 1;  // Tiles that a compute unit works on at once.
};

Estimator::Estimator(const Planner& planner, const Product& product)
    : device_(planner.device()),
      product_(product),
      m_(real(product.m())),
      n_(real(product.n())),
      k_(real(product.k())),
      batch_(real(product.batch())),
      units_(device_.compute_units),
      scratch_(real(planner.scratch_left())),
      triangular_factor_(has_zeros(product.a) || has_zeros(product.b)),
      triangular_result_(is_banded(product.c)),
      a_aligned_(suits_tensor_cores(product.a)),
      b_aligned_(suits_tensor_cores(product.b)) {}

Estimate Estimator::estimate(const Strategy& strategy) const {
  return device_.cpu ? on_cpu(strategy) : on_gpu(strategy);
}

Estimate Estimator::on_cpu(const Strategy& s) const {
  const double padded = parts(m_, s.item_m) * s.item_m * parts(n_, s.item_n) * s.item_n;
  // Loads compete with the multiplications, and a small block of a means more sweeps over b.
  const double loads = 1.0 / s.item_n + real(s.vector) / s.item_m;
  Estimate estimate{
      padded * (1 + loads / 2) * (1 + 16.0 / s.tile_k) * (s.pipeline == Pipeline::panels ? 1 : 100), {}};
  if (m_ <= s.tile_m && n_ <= 128 && batch_ < units_) {
    const double worthwhile = std::min({m_ * n_ * k_ / 2e6, k_ / s.tile_k, 2 * units_});
    estimate.division.splits = std::max<Index>(1, static_cast<Index>(worthwhile));
  }
  return estimate;
}

Estimator::Costs Estimator::costs_of(const Strategy& s) const {
  const Type type = product_.type();
  const bool tensor = s.multiply == Multiply::tensor;
  const bool hopper = s.pipeline == Pipeline::hopper;
  const double area = real(s.tile_m) * s.tile_n;
  const double item_area = real(s.item_m) * s.item_n;
  const double element_bytes = s.bf16x3 ? 1.5 * bytes_of(type) : bytes_of(product_.a.type);
  const double loaded = (s.tile_m + s.tile_n) * element_bytes;
  // For each multiplication: how often a register is loaded, and how often an element is copied.
  const double copies = (s.tile_m + s.tile_n) / area / components(type);
  const double loads = (s.item_m + s.item_n) / item_area / components(type);

  double rate =
      fma_rate * (is_double(type) ? 0.5 : 1) * std::max(0.97 - 0.55 * loads, 0.2) / (1 + 6 * copies);
  if (is_16_bit(product_.a.type)) rate *= a_aligned_ && b_aligned_ ? 0.8 : 0.45;  // Converted while copied.
  if (s.pipeline == Pipeline::staged && s.stages == 1) rate *= 0.75;
  // Only NVIDIA is known to have the registers for so many sums.
  if (device_.nvidia_architecture == 0 && item_area * bytes_of(type) > 256) rate /= 2;
  if (hopper) {
    rate = wgmma_rate * (s.item_m < 128 ? 0.85 : 1) * (area < 32768 ? 0.97 : 1);
  } else if (tensor) {
    rate =
        (is_double(type) ? mma_f64_rate : mma_16_rate) * (1.05 - 1.6 * loads) * std::max(1 - 4 * copies, 0.5);
    // GPUs without FP64 tensor cores have 16-bit ones only twice as fast as their plain arithmetic.
    if (!device_.has(feature_mma_f64)) rate /= 4;
  }
  if (s.pipeline != Pipeline::staged && !hopper) rate /= 2;

  Costs costs;
  costs.per_k = std::max(area * (is_complex(type) ? 4 : 1) * (s.bf16x3 ? 6 : 1) / rate,
                         loaded / (hopper ? tensor_copy_rate : load_rate));
  if (device_.prefers_images && s.pipeline != Pipeline::image) costs.per_k *= 4;
  costs.step = s.tile_k;
  costs.per_step = tensor ? 0.5 / (s.stages - 1) : 0.3;
  costs.warps = area / item_area * (hopper ? 4 : tensor ? 1 : 1.0 / 32);
  const double registers = item_area * bytes_of(type) / (tensor ? 128 : 4) * 1.5 + 56;
  costs.resident =
      hopper ? 1
             : std::clamp(
                   whole(std::min(2048 / (costs.warps * registers), 225e3 / (loaded * s.tile_k * s.stages))),
                   1.0, 32.0);
  // A group that has a compute unit to itself overlaps nothing with its output.
  costs.per_tile =
      1.2 + area * costs.resident * bytes_of(type) / (costs.resident == 1 && !hopper ? 25e3 : 60e3);
  if (!hopper && (m_ < s.tile_m || n_ < s.tile_n)) costs.per_k *= 1.1;  // Its copies are masked.
  return costs;
}

double Estimator::tiles_time(const Costs& costs, double tiles, double depth) const {
  // Tiles of a triangular factor differ in length, and the long ones go first, so the units end together.
  const double each = triangular_factor_ ? std::max(tiles / units_ + 0.2, 1.8) : parts(tiles, units_);
  const double warps = std::min(each, costs.resident) * costs.warps;
  const double busy = warps >= 8 ? 1 : 0.75 * std::min(warps / 4, 1.0);
  const double steps = parts(depth, costs.step);
  const double rounds = std::max(each / costs.resident, 1.0);
  return std::max(each * steps * costs.step * costs.per_k / busy, rounds * steps * costs.per_step) +
         rounds * costs.per_tile;
}

Estimate Estimator::on_gpu(const Strategy& s) const {
  const Costs costs = costs_of(s);
  const double down = parts(m_, s.tile_m);
  const double across = parts(n_, s.tile_n);
  const double longer_side = std::max(s.tile_m, s.tile_n);
  const double tiles =
      down * across * batch_ * (triangular_result_ ? std::min(1.0, 0.5 + 0.5 * longer_side / m_) : 1);
  const double depth = triangular_factor_ ? std::min(k_, (k_ + longer_side) / 2) : k_;
  const bool hopper = s.pipeline == Pipeline::hopper;
  const auto packed = [&](bool aligned) {
    return s.bf16x3 || s.pipeline == Pipeline::image || (s.multiply == Multiply::tensor && !aligned) ? 1 : 0;
  };
  const double launches =
      1 + packed(a_aligned_) + packed(b_aligned_) + (hopper || s.bf16x3 ? 1 : 0) + (s.bf16x3 ? 1 : 0);
  const double packed_bytes =
      (packed(a_aligned_) * m_ + packed(b_aligned_) * n_) * k_ * batch_ * bytes_of(product_.a.type);
  // Packed factors that exceed the scratch limit are packed in parts, some more than once.
  const double repeats = std::sqrt(std::max(1.0, 1.5 * packed_bytes / (scratch_ + 1)));
  // Packing gives each item of a batch whole groups, which small matrices leave mostly idle.
  const double idleness = std::max(1.0, 8192 / (std::max(m_, n_) * k_));
  const double packing = packed_bytes * (s.bf16x3 ? 2.5 : 2) / memory_rate * repeats * idleness;
  const auto total = [&](double time, double more_launches) {
    const double count = (launches + more_launches) * repeats * repeats * repeats;
    return std::max(packing + time + count * launch_gap, count * launch_work + 0.1 * time);
  };
  const auto split_time = [&](double some_tiles, double splits) {
    const double partial_bytes = some_tiles * splits * s.tile_m * s.tile_n * bytes_of(product_.type());
    return partial_bytes > scratch_ / 2
               ? INFINITY
               : tiles_time(costs, some_tiles * splits, depth / splits) + partial_bytes / memory_rate;
  };

  Estimate best{total(tiles_time(costs, tiles, depth), 0), {}};
  const auto consider = [&](double time, double splits, double tail_cols) {
    if (time < 0.97 * best.microseconds)
      best = {time, {static_cast<Index>(splits), static_cast<Index>(tail_cols)}};
  };
  const double most_splits = whole(depth / std::max(64.0, 2 * costs.step));
  if (most_splits < 2 || best.microseconds < 2 * launch_work) return best;
  const double slots = units_ * costs.resident;
  for (const double wanted : {units_, slots, 2 * slots}) {
    const double splits = std::min(whole(wanted / tiles), most_splits);
    if (splits >= 2) consider(total(split_time(tiles, splits), 1), splits, 0);
  }
  const double head_across = whole(whole(tiles / slots) * slots / down);
  // An image cannot be read from a later column.
  if (s.pipeline == Pipeline::image || batch_ > 1 || head_across == 0 || head_across >= across ||
      triangular_result_ || !is_general(product_.a) || !is_general(product_.b))
    return best;
  const double tail_tiles = (across - head_across) * down;
  const double splits = std::min(whole(slots / tail_tiles), most_splits);
  if (splits >= 2) {
    consider(
        total(tiles_time(costs, head_across * down, depth) + split_time(tail_tiles, splits), hopper ? 3 : 2),
        splits, n_ - head_across * s.tile_n);
  }
  return best;
}

}  // namespace kiln
