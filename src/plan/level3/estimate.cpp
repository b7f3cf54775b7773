// The constants are in microseconds, and are a least-squares fit to an H100's times for random shapes. Other
// GPUs have the same trade-offs in other units, and only the order of the estimates matters.
#include "plan/level3/estimate.hpp"

#include <cmath>

#include "plan/level3/route.hpp"
#include "tile/copy.hpp"
#include "tile/mma.hpp"

namespace kiln {
namespace {

// Real multiply-adds that one compute unit does in a microsecond.
constexpr double fma_rate = 230e3;
constexpr double mma_f64_rate = 247e3;
constexpr double mma_16_rate = 1.51e6;
constexpr double wgmma_rate = 3.24e6;
// Bytes in a microsecond: between the cache and one compute unit, and through the whole device's memory.
constexpr double load_rate = 76e3;
constexpr double tensor_copy_rate = 124e3;
constexpr double uncached_tensor_copy_rate = 90e3;
constexpr double store_rate = 47e3;
constexpr double hopper_store_rate = 42e3;
constexpr double memory_rate = 2.7e6;
constexpr double partial_rate = 3.7e6;
constexpr double cached_bytes = 27e6;
// What each launch adds on the device, and what it takes on the host.
constexpr double launch_gap = 3;
constexpr double launch_work = 6.6;

/// How many of a strategy's groups, for factors of `type`, should fit the registers of a compute unit.
int groups_in_registers(const Strategy& s, Type type) {
  const int sharers = s.multiply == Multiply::tensor ? warp_size : 1;
  const int items = s.tile_m / s.item_m * (s.tile_n / s.item_n) * sharers;
  const int registers = std::min(sum_registers(s, sum_type(s, type), sharers) * 3 / 2 + 56, 255);
  return std::max(1, 65536 / (items * registers));
}

double real(Index value) { return static_cast<double>(value); }
double whole(double value) { return real(static_cast<Index>(value)); }
double parts(double extent, double size) { return whole((extent - 0.5) / size) + 1; }

/// The time of two things that mostly overlap.
double overlapped(double a, double b) { return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b)); }

}  // namespace

/// A time for one tile: the `latency` of its own chain of work, and its `share` of a busy compute unit.
struct Estimator::Cost {
  double latency = 0;
  double share = 0;
};

struct Estimator::Costs {
  Cost step{};
  Cost output{};
  Cost partial_output{};
  double depth = 1;     // Of a step.
  double resident = 1;  // Tiles that a compute unit works on at once.
  double setting_up = 0;
  double packed_rows = 0;  // Of both factors.
};

Estimator::Estimator(const Planner& planner, const Product& product)
    : device_(planner.device()),
      product_(product),
      m_(real(product.m())),
      n_(real(product.n())),
      k_(real(product.k()) * (product.both_ways ? 2 : 1)),
      batch_(real(product.batch())),
      units_(device_.compute_units),
      scratch_(real(planner.scratch_left())),
      triangular_factor_(has_zeros(product.a) || has_zeros(product.b)),
      narrow_result_(form_of(product.c, widest_run(product.type())).aligned < widest_run(product.type())) {}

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

double Estimator::multiply_rate(const Strategy& s, bool narrow) const {
  const Type type = product_.type();
  const double item_area = real(s.item_m) * s.item_n;
  // For each multiplication: how often a register is loaded, and how often an element is copied.
  const double loads = (s.item_m + s.item_n) / item_area / components(type);
  const double copies = (s.tile_m + s.tile_n) / (real(s.tile_m) * s.tile_n) / components(type);
  if (s.pipeline == Pipeline::hopper) return wgmma_rate;
  if (s.multiply == Multiply::tensor) {
    // Floats are widened as they are loaded.
    if (is_double(sum_type(s, product_.factor_type())))
      return mma_f64_rate / (1 + (is_double(type) ? 0.9 : 1.55) * loads);
    // GPUs without FP64 tensor cores have 16-bit ones only twice as fast as their plain arithmetic.
    return mma_16_rate / (1 + 1.3 * loads) / (device_.has(feature_mma_f64) ? 1 : 4);
  }
  double rate = fma_rate * (is_double(type) ? 0.5 : 1) / (1 + 0.56 * loads + 7.6 * copies);
  if (is_16_bit(product_.factor_type())) rate *= narrow ? 0.65 : 0.72;  // Converted while copied.
  if (s.pipeline != Pipeline::staged) rate /= 2;
  if (s.pipeline == Pipeline::staged && s.stages == 1) rate *= 0.75;
  // Only NVIDIA is known to have the registers for so many sums.
  if (device_.nvidia_architecture == 0 && item_area * bytes_of(type) > 256) rate /= 2;
  return rate;
}

Estimator::Costs Estimator::costs_of(const Strategy& s) const {
  const Type type = product_.type();
  const bool tensor = s.multiply == Multiply::tensor;
  const bool hopper = s.pipeline == Pipeline::hopper;
  const double area = real(s.tile_m) * s.tile_n;
  const double item_area = real(s.item_m) * s.item_n;
  const double items = area / item_area * (hopper ? 128 : tensor ? 32 : 1);
  const double element_bytes = s.bf16x3 ? 1.5 * bytes_of(type) : bytes_of(product_.factor_type());

  Costs costs{.depth = real(s.tile_k)};
  const int widest = widest_run(product_.factor_type());
  const double copy_rate = !hopper                                         ? load_rate
                           : (m_ + n_) * k_ * element_bytes > cached_bytes ? uncached_tensor_copy_rate
                                                                           : tensor_copy_rate;
  bool narrow = false;
  bool asynchronous = tensor;
  double loading = 0;
  double copies = 0;  // That each work-item starts in a step.
  for (const matmul::ViewSlot factor : {matmul::view_a, matmul::view_b}) {
    Supply supply(device_, product_, s, factor);
    if (supply.packing != Supply::Packing::none) {
      costs.packed_rows += factor == matmul::view_a ? m_ : n_;
      supply.form.aligned = widest;
      supply.on_sectors = true;
    }
    const double elements = (factor == matmul::view_a ? s.tile_m : s.tile_n) * s.tile_k;
    asynchronous = asynchronous && streams(supply.form);
    narrow = narrow || supply.form.aligned < widest;
    const double slowness = supply.form.aligned < widest || !supply.on_sectors ? 1.8 : 1;
    loading += elements * element_bytes * slowness / copy_rate;
    copies += elements / items / supply.form.aligned;
  }
  const double multiplying =
      area * s.tile_k * (is_complex(type) ? 4 : 1) * (s.bf16x3 ? 6 : 1) / multiply_rate(s, narrow);
  if (!hopper) {
    const double local_bytes = (s.tile_m + s.tile_n) * element_bytes * s.tile_k * s.stages;
    costs.resident =
        std::clamp(whole(std::min(real(groups_in_registers(s, product_.factor_type())), 225e3 / local_bytes)),
                   1.0, 32.0);
  }
  // A large group keeps a compute unit busy by itself, but overlaps nothing with its output.
  const bool alone = hopper || (costs.resident == 1 && items >= 256);
  // A warp has a quarter of a compute unit.
  const double issuing = alone ? 0 : 0.79 * multiplying * std::max(128 / items, 1.0) + 0.004 * copies + 0.035;
  const double waiting = asynchronous ? 0.29 / (s.stages - 1) : tensor ? 0.18 + 0.011 * copies : 0.35;
  if (tensor && !asynchronous) loading *= 1.6;
  costs.step = {overlapped(issuing, waiting), overlapped(multiplying, loading)};
  if (device_.prefers_images && s.pipeline != Pipeline::image)
    costs.step = {4 * costs.step.latency, 4 * costs.step.share};

  const auto output = [&](Type stored, bool reads, bool by_elements) -> Cost {
    const double passes = reads ? 1.6 : 1;
    const double bytes = area * bytes_of(type);
    // The largest items leave few registers for anything but plain stores.
    if (hopper)
      return {0, bytes * passes * (area > 32768 && (reads || by_elements) ? 2.5 : 1) / hopper_store_rate};
    const double latency = 1.6 + bytes / items * 0.0019 * passes * (by_elements ? 2.7 : 1);
    const double share = area * bytes_of(stored) * passes / store_rate;
    return alone ? Cost{0, latency + share} : Cost{latency, share};
  };
  costs.output = output(product_.c.type, !product_.beta.is(0), narrow_result_);
  costs.partial_output = output(type, false, false);
  costs.setting_up = hopper ? 0.5 : 0;
  return costs;
}

double Estimator::tiles_time(const Costs& costs, double tiles, double depth, double splits) const {
  const Cost& output = splits > 1 ? costs.partial_output : costs.output;
  const auto round_of = [&](double together, double length) {
    const double steps = parts(length / splits, costs.depth);
    return overlapped(output.latency + steps * costs.step.latency,
                      together * (output.share + steps * costs.step.share));
  };
  const double each = parts(tiles * splits, units_);
  if (triangular_factor_) {
    // The tiles differ in length, and the long ones go first, so the units end together unless all tiles
    // start at once.
    const double each_unit = tiles * splits / units_;
    const double average = each_unit + std::clamp(costs.resident / each_unit, 0.2, 1.0);
    const double together = std::min(average, costs.resident);
    return costs.setting_up + std::max(round_of(1, k_), average / together * round_of(together, depth));
  }
  const double rounds = whole(each / costs.resident);
  const double rest = each - rounds * costs.resident;
  return costs.setting_up + rounds * round_of(costs.resident, depth) + (rest > 0 ? round_of(rest, depth) : 0);
}

Estimate Estimator::on_gpu(const Strategy& s) const {
  const Costs costs = costs_of(s);
  const double down = parts(m_, s.tile_m);
  const double across = parts(n_, s.tile_n);
  const double longer_side = std::max(s.tile_m, s.tile_n);
  // Idle groups leave the compute units unevenly loaded.
  const double busy = folds(product_, s)      ? 0.5 + 0.5 / down
                      : is_banded(product_.c) ? std::min(1.0, 0.6 + 0.5 * longer_side / m_)
                                              : 1;
  const double tiles = down * across * batch_ * busy;
  const double depth = triangular_factor_ ? std::min(k_, (k_ + longer_side) / 2) : k_;
  const bool shared_maps = s.pipeline == Pipeline::hopper && !has_equal_tiles(product_, s);
  const double launches = 1 + (costs.packed_rows > 0 ? 1 : 0) +
                          (s.bf16x3                                       ? 2
                           : shared_maps || s.pipeline == Pipeline::image ? 1
                                                                          : 0);
  const double packed_bytes = costs.packed_rows * k_ * batch_ * bytes_of(product_.factor_type());
  // Packed factors that exceed the scratch limit are packed in parts, some more than once.
  const double repeats = std::sqrt(std::max(1.0, 1.5 * packed_bytes / (scratch_ + 1)));
  // Packing gives each item of a batch whole groups, which small matrices leave mostly idle.
  const double idleness = std::max(1.0, 8192 / (std::max(m_, n_) * k_));
  const double packing = packed_bytes * (s.bf16x3 ? 2.9 : 2.3) / memory_rate * repeats * idleness;
  const double bytes =
      ((m_ + n_) * k_ + m_ * n_ * (is_banded(product_.c) ? 0.5 : 1) * (product_.beta.is(0) ? 1 : 2)) *
      batch_ * bytes_of(product_.factor_type());
  const double streaming = bytes / memory_rate / (bytes > cached_bytes ? 1 : 2);
  const auto partial_bytes = [&](double some_tiles, double splits) {
    return splits > 1 ? some_tiles * splits * s.tile_m * s.tile_n * bytes_of(product_.type()) : 0;
  };
  const auto total = [&](double multiplying, double partials, double more_launches) {
    const double time = packing + overlapped(multiplying, streaming) + partials / partial_rate;
    const double count = (launches + more_launches) * repeats * repeats * repeats;
    return partials > scratch_ / 2 ? INFINITY
                                   : std::max(time + count * launch_gap, count * launch_work + 0.1 * time);
  };

  Estimate best{total(tiles_time(costs, tiles, depth, 1), 0, 0), {}};
  best.unbeatable = best.microseconds < 1.06 * launch_work;
  // The stand-in for bf16x3 seldom runs, but each of its launches always costs.
  const double margin = product_.guard == matmul::Guard::if_unsafe ? 0.4 : 0.98;
  const auto consider = [&](double time, double splits, double tail_cols) {
    if (time < margin * best.microseconds)
      best = {time, {static_cast<Index>(splits), static_cast<Index>(tail_cols)}};
  };
  const double most_splits = whole(depth / std::max(32.0, costs.depth));
  if (most_splits < 2 || best.microseconds < 2 * launch_work) return best;
  for (const double groups : {1, 2, 4, 8}) {
    const double splits = std::min(whole(groups * units_ / tiles), most_splits);
    if (splits >= 2 && groups <= 2 * costs.resident)
      consider(total(tiles_time(costs, tiles, depth, splits), partial_bytes(tiles, splits), 1), splits, 0);
  }
  const double slots = units_ * costs.resident;
  const double head_across = whole(whole(tiles / slots) * slots / down);
  // An image cannot be read from a later column.
  if (s.pipeline == Pipeline::image || batch_ > 1 || head_across == 0 || head_across >= across ||
      is_banded(product_.c) || !is_general(product_.a) || !is_general(product_.b))
    return best;
  const double tail_tiles = (across - head_across) * down;
  const double splits = std::min(whole(slots / tail_tiles), most_splits);
  if (splits >= 2) {
    const double multiplying =
        tiles_time(costs, head_across * down, depth, 1) + tiles_time(costs, tail_tiles, depth, splits);
    consider(total(multiplying, partial_bytes(tail_tiles, splits), s.bf16x3 ? 3 : 2), splits,
             n_ - head_across * s.tile_n);
  }
  return best;
}

}  // namespace kiln
