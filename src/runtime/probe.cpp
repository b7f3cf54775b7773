#include "runtime/probe.hpp"

#include <fmt/core.h>

#include "runtime/disk_cache.hpp"
#include "runtime/launch.hpp"
#include "runtime/log.hpp"
#include "runtime/program.hpp"

namespace kiln {
namespace {

struct Probe {
  Feature feature;
  Type type;
  std::string_view strategy;  // Small, so that it builds quickly, but with more than 48 KiB of local memory.
};

constexpr std::array probes{
    Probe{feature_mma_f64, Type::f64, "staged tile=32x32x16 item=16x16 stages=6 multiply=tensor"},
    Probe{feature_mma_16, Type::bf16, "staged tile=32x32x64 item=16x16 stages=6 multiply=tensor"},
    Probe{feature_hopper, Type::bf16, "hopper tile=64x128x64 item=64x64 stages=3 multiply=tensor"},
};

/// Squares a matrix of small integers, which every type multiplies exactly.
bool multiplies_exactly(Workspace& workspace, const Probe& probe) {
  constexpr Index n = 128;
  const auto element = [](Index row, Index col) {
    return static_cast<double>((3 * row + 5 * col + row * col) % 7 - 3);
  };
  const Type result_type = arithmetic_type(probe.type);
  std::vector<std::byte> host(n * n * sizeof(double));
  for (Index at = 0; at < n * n; ++at)
    encode(probe.type, element(at % n, at / n), &host[at * bytes_of(probe.type)]);
  const MemoryHandle input = create_buffer(workspace.context(), std::ssize(host), host.data());
  const MemoryHandle output = create_buffer(workspace.context(), std::ssize(host));
  const View a = View::dense(probe.type, input, n, n, Layout::column_major, n, 0);
  const View c = View::dense(result_type, output, n, n, Layout::column_major, n, 0);

  const StandIn square({Operation::gemm, {a, a, c}});
  const PlanWithKernels planned =
      workspace.find_kernels(make_plan(square.call(), workspace.device(),
                                       {Math::automatic, Index{1} << 20, {parse_strategy(probe.strategy)}}));
  const auto queue = create<QueueHandle>("creating a queue", clCreateCommandQueue, workspace.context(),
                                         workspace.device_id(), cl_command_queue_properties{0});
  const QueueInfo info = inspect(queue);
  const Options options;
  Launch launch(workspace, info, square, planned, options);
  launch.build();
  launch.take_memory(Claim::unlimited);
  launch.enqueue();
  check(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, host.size(), host.data(), 0, nullptr, nullptr),
        "probing");
  for (Index at = 0; at < n * n; ++at) {
    double sum = 0;
    for (Index k = 0; k < n; ++k) sum += element(at % n, k) * element(k, at / n);
    if (decode(result_type, &host[at * bytes_of(result_type)]) != sum) return false;
  }
  return true;
}

bool passes(Workspace& workspace, const Probe& probe) {
  const DiskCache cache = DiskCache::of_user();
  const std::string key =
      fmt::format("{}\nprobe {} {}", driver_identity(workspace.device_id()), KILN_VERSION, probe.strategy);
  std::optional<std::string> verdict = cache.load(key);
  if (!verdict) {
    try {
      verdict = multiplies_exactly(workspace, probe) ? "passed" : "gave a wrong product";
      cache.store(key, *verdict);
    } catch (const Error& error) {
      verdict = error.what();
      // Other failures, such as a shortage of memory, may pass.
      if (error.status() == CL_BUILD_PROGRAM_FAILURE) cache.store(key, *verdict);
    }
  }
  log_detail(fmt::format("probe of {} {}: {}", name_of(probe.type), probe.strategy, *verdict));
  return verdict == "passed";
}

}  // namespace

Features failed_probes(Workspace& workspace, Features wanted) {
  for (const Probe& probe : probes) {
    if ((wanted & probe.feature & ~workspace.probed) == 0) continue;
    const std::lock_guard lock(workspace.probing);
    if ((workspace.probed & probe.feature) != 0) continue;
    if (!passes(workspace, probe)) workspace.failed |= probe.feature;
    workspace.probed |= probe.feature;
  }
  return wanted & workspace.failed;
}

}  // namespace kiln
