// The one path by which work reaches a queue: the wait list gates the first step, the event follows the
// last, and the host never waits.
#pragma once

#include <span>

#include "runtime/workspace.hpp"

namespace kiln {

class Launch {
 public:
  Launch(Workspace& workspace, const QueueInfo& queue, const Plan& plan)
      : workspace_(workspace), queue_(queue), plan_(plan), lease_(workspace.scratch()) {}

  /// Builds the plan's kernels. If one is refused, `culprit` names it and the Error propagates.
  void build();
  /// See ScratchPool::Lease::take.
  bool take_memory(bool over_cap);
  Event enqueue(const Options& options);

  /// The kernel that was being built or enqueued last, or null.
  [[nodiscard]] const CompiledKernel* culprit() const { return culprit_; }
  /// Once a step is enqueued, another plan can no longer take this one's place.
  [[nodiscard]] bool started() const { return started_; }

 private:
  Event enqueue_step(const Step& step, CompiledKernel& kernel, std::span<const cl_event> wait,
                     bool with_event);
  [[nodiscard]] cl_mem memory(const MemoryArgument& argument) const;

  Workspace& workspace_;
  const QueueInfo& queue_;
  const Plan& plan_;
  ScratchPool::Lease lease_;
  MemoryHandle constants_;
  std::vector<CompiledKernel*> kernels_;
  const CompiledKernel* culprit_ = nullptr;
  bool started_ = false;
};

}  // namespace kiln
