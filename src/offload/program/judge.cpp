#include "offload/program/judge.hpp"

#include <cmath>

#include "blas/call_text.hpp"
#include "offload/program/entry.hpp"
#include "offload/program/loader.hpp"

namespace kiln::offload {
namespace {

constexpr double start_seconds = 0.25;
/// The first calls of a kind build kernels and allocate memory, so they say little about the rest.
constexpr int trial_runs = 3;

double flops_for_each_product(Type type) { return is_complex(type) ? 8 : 2; }

}  // namespace

double estimated_seconds(const Work& work, const Device& device) {
  constexpr double latency = 150e-6;
  constexpr double bus_rate = 10e9;
  const double unit_rate = device.cpu ? 0.75e9 * device.vector_bytes : 100e9;
  return latency + work.bytes / bus_rate +
         work.flops * (is_double(work.type) ? 2 : 1) / (unit_rate * device.compute_units);
}

Work::Work(const Arguments& arguments) : type(arguments.type), flops(0), bytes(0), kind() {
  const RoutineInfo& routine = info(arguments.routine);
  const Index m = routine.takes(takes_m) ? arguments.m : arguments.n;
  const Index k = routine.takes(takes_k) ? arguments.k : arguments.side == Side::left ? m : arguments.n;
  const double share = routine.operand_count() == 2 ? 0.5 : 1;  // The triangular routines, syrk and herk.
  if (arguments.alpha.is(0) || std::min({m, arguments.n, k}) == 0) return;
  flops = flops_for_each_product(type) * share * static_cast<double>(m) * static_cast<double>(arguments.n) *
          static_cast<double>(k);
  for (std::size_t index = 0; index < routine.operand_count(); ++index) {
    const View view = stored_view(arguments, index);
    const bool both_ways = routine.operands.at(index).access == Access::update &&
                           !(routine.takes(takes_beta) && arguments.beta.is(0));
    bytes += static_cast<double>(view.rows * view.cols) * bytes_of(type) * (both_ways ? 2 : 1);
  }
  kind = {static_cast<int>(routine.routine), static_cast<int>(type), std::ilogb(flops) / 2,
          std::ilogb(flops / bytes)};
}

double Judge::host_seconds(const Work& work) {
  if (const double seen = by_kind_[work.kind].host; seen > 0) return work.flops / seen;
  double& rate = host_rates_[work.type];
  if (rate == 0) rate = host_rate_(work.type);
  return work.flops / rate;
}

bool Judge::justifies_starting(const Work& work) {
  const std::lock_guard lock(mutex_);
  // Too little for even a slow host, so not worth timing one.
  constexpr double slowest_rate = 1e9;
  return seconds_at_stake_ + work.flops / slowest_rate >= start_seconds &&
         seconds_at_stake_ + host_seconds(work) >= start_seconds;
}

bool Judge::pays(const Work& work, const Device& device) {
  const std::lock_guard lock(mutex_);
  const Rates& rates = by_kind_[work.kind];
  if (rates.device_runs < trial_runs) return estimated_seconds(work, device) < host_seconds(work);
  return work.flops < rates.device * host_seconds(work);
}

void Judge::record_host(const Work& work, double seconds) {
  const std::lock_guard lock(mutex_);
  if (work.flops == 0 || seconds == 0) return;
  double& best = by_kind_[work.kind].host;
  best = std::max(best, work.flops / seconds);
  seconds_at_stake_ += seconds;
}

void Judge::record_device(const Work& work, double seconds) {
  const std::lock_guard lock(mutex_);
  Rates& rates = by_kind_[work.kind];
  rates.device = std::isinf(seconds) ? 0 : std::max(rates.device, work.flops / seconds);
  rates.device_runs = std::min(rates.device_runs + 1, trial_runs);
  seconds_at_stake_ = std::max(seconds_at_stake_, start_seconds);
}

double measure_host_rate(void* library, Type type) {
  using Gemm = void(const char*, const char*, const Word*, const Word*, const Word*, Pointer, Pointer,
                    const Word*, Pointer, const Word*, Pointer, void*, const Word*, std::size_t, std::size_t);
  void* gemm = find_in(library, (blas_name(Routine::gemm, type) + "_").c_str());
  if (gemm == nullptr) return 10e9;  // A CBLAS with no Fortran beneath it.
  std::complex<double> one;
  encode(type, 1, &one);
  double best = 0;
  for (Word n = 64; n <= 1024; n *= 2) {
    const auto elements = static_cast<std::size_t>(n * n);
    const std::vector<std::byte> factor(elements * bytes_of(type), std::byte{0x3f});  // Near 1 in any type.
    std::vector<std::byte> product(factor.size());
    const double seconds = seconds_for([&] {
      reinterpret_cast<Gemm*>(gemm)("N", "N", &n, &n, &n, &one, factor.data(), &n, factor.data(), &n, &one,
                                    product.data(), &n, 1, 1);
    });
    best = std::max(best, flops_for_each_product(type) * std::pow(n, 3) / seconds);
    if (n > 64 && seconds > 1e-3) break;
  }
  return best;
}

}  // namespace kiln::offload
