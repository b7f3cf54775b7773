#include "runtime/executor.hpp"

#include <fmt/core.h>

#include <future>

#include "runtime/launch.hpp"
#include "runtime/log.hpp"
#include "runtime/probe.hpp"
#include "runtime/settings.hpp"

namespace kiln {
namespace {

/// What a call may take beyond the cap when other queues hold the whole pool.
constexpr Index reserve_bytes = Index{4} << 20;

/// Probes the features that the plan needs. GPU compilers take up to a second for each kernel, so the plan's
/// kernels build side by side meanwhile. A build that fails here fails again, and is reported, in Launch.
bool passes_probes(Workspace& workspace, const Plan& plan) {
  if (workspace.device().cpu) return true;
  Features needed = 0;
  std::vector<const CompiledKernel*> building;
  std::vector<std::future<void>> builds;
  for (const Step& step : plan.steps) {
    CompiledKernel& kernel = workspace.find(step.spec);
    needed |= kernel.generated.needs;
    if (kernel.ready || std::find(building.begin(), building.end(), &kernel) != building.end()) continue;
    building.push_back(&kernel);
    builds.push_back(std::async([&workspace, &kernel] { workspace.build(kernel); }));
  }
  return failed_probes(workspace, needed) == 0;
}

bool is_shortage(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
         status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
}

/// Takes from the device or the policy whatever the failed plan most likely asked too much of.
/// False if there is nothing left to give up.
bool retreat(const Plan& plan, const CompiledKernel* culprit, cl_int status, Device& device, Policy& policy) {
  const Kernel* kernel = culprit == nullptr ? nullptr : &culprit->generated;
  if (!plan.images.empty()) {
    device.image_width = device.image_height = 0;
  } else if (is_shortage(status) && plan.scratch_bytes > 0) {
    policy.scratch_limit = plan.scratch_bytes / 4;
  } else if (kernel != nullptr && (kernel->needs & device.features) != 0) {
    const Features beyond_ptx = kernel->needs & device.features & ~Features{feature_ptx};
    device.features = beyond_ptx != 0 ? device.features & ~beyond_ptx : 0;
  } else if (kernel != nullptr && kernel->group_size > 1 && kernel->group_size <= device.max_group) {
    const bool limit_known = culprit->group_limit > 0 && culprit->group_limit < kernel->group_size;
    device.max_group = limit_known ? culprit->group_limit : kernel->group_size / 2;
  } else if (kernel != nullptr && kernel->local_bytes > 1024 && kernel->local_bytes <= device.local_bytes) {
    device.local_bytes = kernel->local_bytes / 2;
  } else {
    return false;
  }
  return true;
}

}  // namespace

Policy default_policy(Workspace& workspace, Math math) {
  return {math == Math::automatic ? settings().math : math,
          workspace.scratch().plan_limit(),
          settings().strategies,
          logs(LogLevel::details),
          false,
          &workspace.tuning()};
}

Event execute(Workspace& workspace, const QueueInfo& queue, const Call& call, const Options& options,
              const Device& device, Policy policy) {
  constexpr int most_retreats = 6;
  std::optional<Device> lesser;
  const auto to_lessen = [&]() -> Device& { return lesser ? *lesser : lesser.emplace(device); };
  bool over_cap = false;
  for (int retreats = 0;;) {
    if (const Features failed = workspace.failed; failed != 0) to_lessen().features &= ~failed;
    const Plan plan = make_plan(call, lesser ? *lesser : device, policy);
    if (!passes_probes(workspace, plan)) continue;

    if (logs(LogLevel::details)) log_detail(summary(plan));

    Launch launch(workspace, queue, plan);
    try {
      launch.build();
      if (launch.take_memory(over_cap)) return launch.enqueue(options);
      log_detail("falling back: other queues hold the scratch pool");
      over_cap = true;
      policy.scratch_limit = std::min(policy.scratch_limit, reserve_bytes);
    } catch (const Error& error) {
      // No other plan will make the caller's own expression compile.
      const bool callers_fault = error.status() == CL_BUILD_PROGRAM_FAILURE &&
                                 call.epilogue.activation == Activation::custom &&
                                 launch.culprit() != nullptr && launch.culprit()->generated.needs == 0;
      if (launch.started() || callers_fault || ++retreats > most_retreats ||
          !retreat(plan, launch.culprit(), error.status(), to_lessen(), policy)) {
        throw;
      }
      log_detail(fmt::format("falling back: {}", error.what()));
    }
  }
}

}  // namespace kiln
