// The one path by which work reaches a queue: the wait list gates the first step, the event follows the
// last, and the host never waits.
#pragma once

#include <span>

#include "plan/stand_in.hpp"
#include "runtime/workspace.hpp"

namespace kiln {

class Launch {
 public:
  /// `planned` is for the call of `stand_in`.
  Launch(Workspace& workspace, const QueueInfo& queue, const StandIn& stand_in,
         const PlanWithKernels& planned, const Options& options)
      : workspace_(workspace),
        queue_(queue),
        stand_in_(stand_in),
        plan_(planned.plan),
        kernels_(planned.kernels),
        options_(options),
        lease_(workspace.scratch()) {}

  /// Builds the plan's kernels. If one is refused, `culprit` names it and the Error propagates.
  void build();
  /// See ScratchPool::Lease::take.
  bool take_memory(Claim claim);
  Event enqueue();

  /// The kernel that was being built or enqueued last, or null.
  [[nodiscard]] CompiledKernel* culprit() const { return culprit_; }
  /// The steps that reached the queue before a failure, and on an out-of-order queue the event of the last.
  [[nodiscard]] std::span<const Step> enqueued() const { return std::span(plan_.steps).first(enqueued_); }
  [[nodiscard]] const Event& last_event() const { return last_event_; }

 private:
  void set_argument(const Step& step, CompiledKernel& kernel, cl_uint position) const;
  Event enqueue_step(const Step& step, CompiledKernel& kernel, std::span<const cl_event> wait,
                     bool with_event);
  [[nodiscard]] cl_mem memory(const MemoryArgument& argument) const;

  Workspace& workspace_;
  const QueueInfo& queue_;
  const StandIn& stand_in_;
  const Plan& plan_;
  const std::vector<CompiledKernel*>& kernels_;
  const Options& options_;
  ScratchPool::Lease lease_;
  MemoryHandle constants_;
  CompiledKernel* culprit_ = nullptr;
  std::size_t enqueued_ = 0;
  Event last_event_;
};

}  // namespace kiln
