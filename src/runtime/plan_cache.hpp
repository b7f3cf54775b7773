// The plans of recent calls. Planning a small call can take longer than launching it.
#pragma once

#include <memory>
#include <mutex>

#include "plan/plan.hpp"

namespace kiln {

struct CompiledKernel;

struct PlanWithKernels {
  Plan plan;
  std::vector<CompiledKernel*> kernels;  // One for each step.
};

/// For one device and policy, apart from its `math`. The calls are those of stand-ins.
class PlanCache {
 public:
  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<const PlanWithKernels> find(const Call& call, Math math) const;
  /// The plan may displace another, and is left out if it is long or holds a caller's lists or text.
  void keep(const Call& call, Math math, std::shared_ptr<const PlanWithKernels> plan);

 private:
  struct Entry {
    Call call;
    Math math;
    std::shared_ptr<const PlanWithKernels> plan;
  };

  mutable std::mutex mutex_;
  std::array<std::unique_ptr<Entry>, 251> entries_;
};

}  // namespace kiln
