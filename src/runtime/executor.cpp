#include "runtime/executor.hpp"

#include <fmt/core.h>

#include <future>

#include "model/operation.hpp"
#include "runtime/launch.hpp"
#include "runtime/log.hpp"
#include "runtime/probe.hpp"
#include "runtime/retreat.hpp"
#include "runtime/settings.hpp"

namespace kiln {
namespace {

/// What one call may take from the pool's reserve.
constexpr Index reserve_share = Index{4} << 20;

/// The plan with the most scratch that a claim is meant for, or with more if the call cannot do with so
/// little.
Plan plan_within(Claim claim, const ScratchPool& pool, const Call& call, const Device& device,
                 const Policy& policy) {
  if (claim == Claim::ordinary) return make_plan(call, device, policy);
  Policy frugal = policy;
  const Index share = claim == Claim::reserve ? std::min(reserve_share, pool.reserve()) : 0;
  for (Index bytes = share; bytes < policy.scratch_limit; bytes = std::max(4 * bytes, reserve_share / 64)) {
    frugal.scratch_limit = bytes;
    try {
      return make_plan(call, device, frugal);
    } catch (const Error& error) {
      if (error.status() != CL_OUT_OF_RESOURCES) throw;
    }
  }
  return make_plan(call, device, policy);
}

/// Once a step has had an output in its hands, no other plan can start afresh.
bool may_have_written(std::span<const Step> steps, const StandIn& stand_in) {
  const Call& call = stand_in.call();
  const OperationInfo& operation = info(call.operation);
  for (std::size_t index = 0; index < operation.operand_count(); ++index) {
    if (operation.roles.at(index).access == Access::read) continue;
    const Memory output = stand_in.buffer_of(call.operands.at(index));
    for (const Step& step : steps) {
      for (const View& view : step.views) {
        if (view.home == Home::caller && stand_in.buffer_of(view) == output) return true;
      }
    }
  }
  return false;
}

/// Probes the features that the plan needs. GPU compilers take up to a second for each kernel, so the plan's
/// kernels build side by side meanwhile. A build that fails here fails again, and is reported, in Launch.
bool passes_probes(Workspace& workspace, const std::vector<CompiledKernel*>& kernels) {
  // Only NVIDIA has features to probe, and some other compilers crash when two threads build at once.
  if (workspace.device().nvidia_architecture == 0) return true;
  Features needed = 0;
  std::vector<const CompiledKernel*> building;
  std::vector<std::future<void>> builds;
  for (CompiledKernel* kernel : kernels) {
    needed |= kernel->generated.needs;
    if (kernel->ready || std::find(building.begin(), building.end(), kernel) != building.end()) continue;
    building.push_back(kernel);
    builds.push_back(std::async([&workspace, kernel] { workspace.build(*kernel); }));
  }
  return failed_probes(workspace, needed) == 0;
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
              const Device& device, Policy policy, PlanCache* cache) {
  const StandIn stand_in(call);
  const Math math = policy.math;
  Retreat retreat(device, std::move(policy));
  // The steps of an abandoned plan still read the operands, so the next plan waits for them.
  Event abandoned;
  std::optional<Options> later;
  Claim claim = Claim::ordinary;
  for (bool first = true;;) {
    std::shared_ptr<const PlanWithKernels> planned =
        cache != nullptr && first ? cache->find(stand_in.call(), math) : nullptr;
    if (!planned) {
      if (const Features failed = workspace.failed; failed != 0) retreat.give_up(failed);
      planned = std::make_shared<PlanWithKernels>(workspace.find_kernels(
          plan_within(claim, workspace.scratch(), stand_in.call(), retreat.device(), retreat.policy())));
      if (!passes_probes(workspace, planned->kernels)) continue;
      if (cache != nullptr && claim == Claim::ordinary && retreat.is_lasting())
        cache->keep(stand_in.call(), math, planned);
    }
    first = false;
    const Plan& plan = planned->plan;
    if (logs(LogLevel::details)) log_detail(summary(plan));

    Launch launch(workspace, queue, stand_in, *planned, later ? *later : options);
    try {
      launch.build();
      if (launch.take_memory(claim)) {
        Event done = launch.enqueue();
        retreat.remember_refusals();
        return done;
      }
      log_detail("falling back: other work holds the scratch pool");
      claim = claim == Claim::ordinary ? Claim::reserve : Claim::unlimited;
    } catch (const Error& error) {
      // No other plan will make the caller's own expression compile.
      const bool callers_fault = error.status() == CL_BUILD_PROGRAM_FAILURE &&
                                 has_expression(call.epilogue) && launch.culprit() != nullptr &&
                                 launch.culprit()->generated.needs == 0;
      if (may_have_written(launch.enqueued(), stand_in) || callers_fault ||
          !retreat.from(error, plan, launch.culprit())) {
        throw;
      }
      log_detail(fmt::format("falling back: {}", error.what()));
      if (is_shortage(error.status())) workspace.scratch().shrink();
      if (launch.last_event() != nullptr) {
        abandoned = launch.last_event();
        later.emplace(options).wait = {abandoned};
      }
    }
  }
}

}  // namespace kiln
