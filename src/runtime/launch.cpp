#include "runtime/launch.hpp"

#include <algorithm>

#include "runtime/headroom.hpp"

namespace kiln {

void Launch::build() {
  for (CompiledKernel* kernel : kernels_) {
    culprit_ = kernel;
    workspace_.build(*kernel);
    if (kernel->generated.group_size > kernel->group_limit)
      throw_opencl(CL_INVALID_WORK_GROUP_SIZE, "sizing a launch");
  }
  culprit_ = nullptr;
}

bool Launch::take_memory(Claim claim) {
  if (!plan_.constants.empty()) {
    constants_ = create_buffer(queue_.context, std::ssize(plan_.constants), plan_.constants.data());
  }
  if (!lease_.take(plan_, {queue_, options_.wait}, claim)) return false;
  // Some drivers finish compiling a kernel at its first launch.
  if (!std::ranges::all_of(kernels_, [](const CompiledKernel* kernel) { return kernel->has_run.load(); }))
    require_headroom(compiler_headroom_bytes, "to start a new kernel");
  return true;
}

cl_mem Launch::memory(const MemoryArgument& argument) const {
  if (argument.home == Home::caller) return argument.buffer;
  return argument.home == Home::constants ? constants_.get() : lease_.memory(argument.home, argument.image);
}

void Launch::set_argument(const Step& step, CompiledKernel& kernel, cl_uint position) const {
  const KernelParameter& parameter = kernel.generated.parameters[position];
  PlainValue plain;
  std::byte* next = plain.bytes.data();
  for (const Binding& binding : parameter.lanes) {
    const Argument value = stand_in_.argument(step, binding);
    if (const auto* place = std::get_if<MemoryArgument>(&value)) {
      cl_mem object = memory(*place);
      return check(clSetKernelArg(kernel.handle, position, sizeof(cl_mem), &object), "setting an argument");
    }
    const auto& lane = std::get<BytesArgument>(value);
    next = std::copy_n(lane.bytes.data(), lane.size, next);
    plain.size = lane.size * parameter.width;
  }
  // A kernel keeps its arguments, and most stay the same from one call to the next.
  PlainValue& held = kernel.arguments[position];
  if (held == plain) return;
  held.size = 0;
  check(clSetKernelArg(kernel.handle, position, plain.size, plain.bytes.data()), "setting an argument");
  held = plain;
}

Event Launch::enqueue_step(const Step& step, CompiledKernel& kernel, std::span<const cl_event> wait,
                           bool with_event) {
  culprit_ = &kernel;
  const std::lock_guard lock(kernel.mutex);
  for (cl_uint position = 0; position < kernel.arguments.size(); ++position)
    set_argument(step, kernel, position);
  const auto group_size = static_cast<std::size_t>(kernel.generated.group_size);
  const std::size_t items = static_cast<std::size_t>(step.groups) * group_size;
  cl_event event = nullptr;
  check(clEnqueueNDRangeKernel(queue_.queue, kernel.handle, 1, nullptr, &items, &group_size,
                               static_cast<cl_uint>(wait.size()), wait.empty() ? nullptr : wait.data(),
                               with_event ? &event : nullptr),
        "launching a kernel");
  kernel.has_run.store(true, std::memory_order_relaxed);
  return Event(event);
}

Event Launch::enqueue() {
  flush_queues_of(options_.wait, queue_.queue);
  // With no wait list a marker follows all earlier work, even on an out-of-order queue. A list of one
  // finished event would free it from that, but on Intel's driver from earlier barriers too.
  if (plan_.steps.empty()) return enqueue_marker(queue_.queue, options_.wait, options_.event);
  std::vector<cl_event> wait = options_.wait;
  wait.insert(wait.end(), lease_.after().begin(), lease_.after().end());
  Event first;
  for (; enqueued_ < plan_.steps.size(); ++enqueued_) {
    const bool last = enqueued_ + 1 == plan_.steps.size();
    const bool starts_clock = enqueued_ == 0 && !last && queue_.profiles && options_.event;
    const bool with_event = last ? options_.event || lease_.needs_event() : !queue_.in_order || starts_clock;
    last_event_ = enqueue_step(plan_.steps[enqueued_], *kernels_[enqueued_], wait, with_event);
    wait.clear();
    if (starts_clock) first = last_event_;
    if (!last && !queue_.in_order) wait.push_back(last_event_);
  }
  lease_.give_back(last_event_, {queue_, options_.wait});
  return options_.event ? Event(std::move(first), std::move(last_event_)) : Event();
}

}  // namespace kiln
