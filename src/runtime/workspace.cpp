#include "runtime/workspace.hpp"

#include <fmt/core.h>

#include "runtime/devices.hpp"
#include "runtime/files.hpp"
#include "runtime/headroom.hpp"
#include "runtime/log.hpp"
#include "runtime/program.hpp"
#include "runtime/settings.hpp"

namespace kiln {
namespace {

// For each device, besides the newest. A program may make a queue for each call, so a few contexts that look
// released are kept too.
constexpr int most_contexts = 63;
constexpr int most_abandoned_contexts = 3;

/// A build can fail once for a passing reason, such as a full temporary folder.
constexpr int builds_to_try = 2;

struct Entry {
  std::shared_ptr<Workspace> workspace;
  QueueHandle queue{};
};
using Entries = std::list<Entry>;

/// Only a hint, and a wrong one costs no more than building some kernels again.
bool looks_abandoned(const Entry& entry) {
  if (entry.workspace.use_count() > 1) return false;
  entry.workspace->scratch().shrink();  // A buffer may keep the queue that used it last alive.
  return entry.queue == nullptr ||
         query<cl_uint>(clGetCommandQueueInfo, entry.queue.get(), CL_QUEUE_REFERENCE_COUNT) == 1;
}

void make_room(Entries& list, cl_device_id id, Entries& dropped) {
  int kept = 0;
  int abandoned = 0;
  for (auto next = list.begin(); next != list.end();) {
    const auto entry = next++;
    if (entry->workspace->device_id() != id) continue;
    if ((looks_abandoned(*entry) && ++abandoned > most_abandoned_contexts) || ++kept > most_contexts)
      dropped.splice(dropped.end(), list, entry);
  }
}

struct Registry {
  std::mutex mutex;
  Entries recent_first;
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

void CompiledKernel::refuse(const Error& error) {
  const std::lock_guard lock(mutex);
  if (has_run || refusal) return;
  refusal = error;
  refused = true;
}

std::shared_ptr<Workspace> Workspace::of(cl_context context, cl_device_id id, cl_command_queue queue) {
  Entries dropped;  // Released after the lock.
  const std::lock_guard lock(registry().mutex);
  Entries& list = registry().recent_first;
  const auto found = std::find_if(list.begin(), list.end(), [&](const Entry& entry) {
    return entry.workspace->context_ == context && entry.workspace->id_ == id;
  });
  if (found != list.end()) {
    list.splice(list.begin(), list, found);
  } else {
    make_room(list, id, dropped);
    list.push_front({std::make_shared<Workspace>(context, id)});
  }
  if (list.front().queue == nullptr) list.front().queue = QueueHandle::share(queue);
  return list.front().workspace;
}

void Workspace::release_all() {
  Entries released;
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

PlanWithKernels Workspace::find_kernels(Plan plan) {
  std::vector<CompiledKernel*> kernels;
  kernels.reserve(plan.steps.size());
  for (const Step& step : plan.steps) kernels.push_back(&find(step.spec));
  return {std::move(plan), std::move(kernels)};
}

void Workspace::build(CompiledKernel& kernel) const {
  if (kernel.ready && !kernel.refused) return;
  const std::lock_guard lock(kernel.mutex);
  if (kernel.refusal) throw Error(*kernel.refusal);
  if (kernel.ready) return;
  require_headroom(compiler_headroom_bytes, "to compile a kernel");
  try {
    const ProgramHandle program = build_program(context_, id_, kernel.generated);
    kernel.handle = create<KernelHandle>("creating a kernel", clCreateKernel, program.get(),
                                         kernel.generated.name.c_str());
  } catch (const Error& error) {
    if (error.status() != CL_OUT_OF_HOST_MEMORY && ++kernel.failed_builds == builds_to_try) {
      kernel.refusal = error;
      kernel.refused = true;
    }
    throw;
  }
  kernel.group_limit = static_cast<int>(
      query<std::size_t>(clGetKernelWorkGroupInfo, kernel.handle.get(), id_, CL_KERNEL_WORK_GROUP_SIZE));
  // NVIDIA's driver reports 256 whatever the kernel, and compiles for the size that it requires.
  if (device_.nvidia_architecture != 0) kernel.group_limit = device_.max_group;
  kernel.arguments.resize(kernel.generated.parameters.size());
  kernel.ready = true;
}

}  // namespace kiln
