#include "runtime/workspace.hpp"

#include <fmt/core.h>

#include "runtime/devices.hpp"
#include "runtime/files.hpp"
#include "runtime/log.hpp"
#include "runtime/program.hpp"
#include "runtime/settings.hpp"

namespace kiln {
namespace {

constexpr std::ptrdiff_t contexts_kept_per_device = 8;

struct Registry {
  std::mutex mutex;
  std::vector<std::shared_ptr<Workspace>> recent_first;
};

Registry& registry() {
  // Never destroyed: the driver may be gone by the time static destructors run.
  static Registry& instance = *new Registry;
  return instance;
}

Index scratch_cap(const Device& device) {
  const Index by_default = std::min(device.memory_bytes / 8, Index{4} << 30);
  return std::min(settings().scratch_bytes.value_or(by_default), 2 * device.max_buffer_bytes);
}

/// The user's rows, then the shipped ones. Whatever cannot be read is left out.
Tuning read_tuning(const Device& device) {
  const std::string& path = settings().tuning_file;
  Tuning tuning(device);
  try {
    std::error_code ignored;
    TuningFile file = parse_tuning(
        std::filesystem::is_regular_file(path, ignored) ? read_text(path, largest_tuning_file) : "");
    for (const TuningFault& fault : file.faults)
      log_detail(fmt::format("{}:{}: {}", path, fault.line, fault.reason));
    tuning.add(std::move(file.rows));
  } catch (const Error& error) {
    log_detail(error.what());
  }
  tuning.add_shipped();
  return tuning;
}

}  // namespace

std::shared_ptr<Workspace> Workspace::of(cl_context context, cl_device_id id) {
  std::shared_ptr<Workspace> evicted;  // Released after the lock.
  const std::lock_guard lock(registry().mutex);
  auto& list = registry().recent_first;
  const auto on_device = [&](const auto& workspace) { return workspace->id_ == id; };
  const auto found = std::find_if(list.begin(), list.end(), [&](const auto& workspace) {
    return workspace->context_ == context && on_device(workspace);
  });
  if (found != list.end()) {
    std::rotate(list.begin(), found, found + 1);
    return list.front();
  }
  list.insert(list.begin(), std::make_shared<Workspace>(context, id));
  if (std::count_if(list.begin(), list.end(), on_device) > contexts_kept_per_device) {
    const auto oldest = std::find_if(list.rbegin(), list.rend(), on_device).base() - 1;
    evicted = *oldest;
    list.erase(oldest);
  }
  return list.front();
}

void Workspace::release_all() {
  std::vector<std::shared_ptr<Workspace>> released;
  const std::lock_guard lock(registry().mutex);
  released.swap(registry().recent_first);
}

Workspace::Workspace(cl_context context, cl_device_id id)
    : context_(ContextHandle::share(context)),
      id_(id),
      device_(describe_device(id)),
      tuning_(read_tuning(device_)),
      scratch_(context, scratch_cap(device_)) {}

CompiledKernel& Workspace::find(const KernelSpec& spec) {
  {
    const std::shared_lock lock(kernels_mutex_);
    if (const auto found = kernels_.find(spec); found != kernels_.end()) return found->second;
  }
  Kernel generated = spec.kernel();
  const std::lock_guard lock(kernels_mutex_);
  const auto [entry, added] = kernels_.try_emplace(spec);
  if (added) entry->second.generated = std::move(generated);
  return entry->second;
}

void Workspace::build(CompiledKernel& kernel) const {
  if (kernel.ready) return;
  const std::lock_guard lock(kernel.mutex);
  if (kernel.ready) return;
  const ProgramHandle program = build_program(context_, id_, kernel.generated);
  kernel.handle =
      create<KernelHandle>("creating a kernel", clCreateKernel, program.get(), kernel.generated.name.c_str());
  kernel.group_limit = static_cast<int>(
      query<std::size_t>(clGetKernelWorkGroupInfo, kernel.handle.get(), id_, CL_KERNEL_WORK_GROUP_SIZE));
  // NVIDIA's driver reports 256 whatever the kernel, and compiles for the size that it requires.
  if (device_.nvidia_architecture != 0) kernel.group_limit = device_.max_group;
  kernel.arguments.resize(kernel.generated.bindings.size());
  kernel.ready = true;
}

}  // namespace kiln
