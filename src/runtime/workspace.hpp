// What Kiln keeps for one device in one context: compiled kernels, plans, scratch memory and probe results.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "plan/tuning.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/scratch_pool.hpp"

namespace kiln {

/// The bytes of a kernel parameter that is no memory object.
struct PlainValue {
  std::array<std::byte, 128> bytes{};
  std::size_t size = 0;

  bool operator==(const PlainValue&) const = default;
};

struct CompiledKernel {
  /// From now on, building it throws `error` at once. A kernel that has run is never refused.
  void refuse(const Error& error);

  Kernel generated;
  KernelHandle handle;                // Empty until a build succeeds.
  int group_limit = 0;                // The largest group that the driver launches it with.
  std::vector<PlainValue> arguments;  // The plain values that `handle` holds.
  std::atomic<bool> ready = false;
  std::atomic<bool> has_run = false;
  int failed_builds = 0;
  std::optional<Error> refusal;
  std::atomic<bool> refused = false;
  /// Held while building, and from setting the arguments until the launch.
  std::mutex mutex;
};

class Workspace {
 public:
  /// OpenCL does not say when a program has released a context. So a workspace holds the first `queue` that
  /// it is given, and is dropped some time after it has become that queue's only owner.
  static std::shared_ptr<Workspace> of(cl_context context, cl_device_id id, cl_command_queue queue = nullptr);
  static void release_all();

  Workspace(cl_context context, cl_device_id id);

  [[nodiscard]] cl_context context() const { return context_; }
  [[nodiscard]] cl_device_id device_id() const { return id_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Tuning& tuning() const { return tuning_; }
  ScratchPool& scratch() { return scratch_; }
  PlanCache& plans() { return plans_; }

  /// Generates the kernel if this is its first use.
  CompiledKernel& find(const KernelSpec& spec);
  PlanWithKernels find_kernels(Plan plan);
  /// Builds it once, however many threads ask. Throws if the driver refuses it, or has done so.
  void build(CompiledKernel& kernel) const;

  /// Features whose probe has run, and those of them that failed.
  std::atomic<Features> probed = 0;
  std::atomic<Features> failed = 0;
  std::mutex probing;

 private:
  struct SpecHash {
    std::size_t operator()(const KernelSpec& spec) const { return spec.hash(); }
  };

  ContextHandle context_;
  cl_device_id id_;
  Device device_;
  Tuning tuning_;
  ScratchPool scratch_;
  PlanCache plans_;
  std::shared_mutex kernels_mutex_;
  std::unordered_map<KernelSpec, CompiledKernel, SpecHash> kernels_;
};

}  // namespace kiln
