// The queue, event and buffer conveniences of the C++ interface.
#include <fmt/core.h>

#include "kiln/buffer.hpp"
#include "model/view.hpp"
#include "runtime/devices.hpp"

namespace kiln {

void Event::wait() const {
  cl_event raw = get();
  check(clWaitForEvents(1, &raw), "waiting for an event");
}

double Event::seconds() const {
  if (get() == nullptr) throw Error(Fault::value, "seconds: the event is empty");
  wait();
  const auto nanoseconds = [](cl_event event, cl_profiling_info moment) {
    cl_ulong time = 0;
    const cl_int status = clGetEventProfilingInfo(event, moment, sizeof time, &time, nullptr);
    if (status == CL_PROFILING_INFO_NOT_AVAILABLE)
      throw Error(Fault::queue, "seconds: the call's queue does not have profiling on", {}, status);
    check(status, "reading an event's times");
    return time;
  };
  const cl_ulong end = nanoseconds(get(), CL_PROFILING_COMMAND_END);
  const cl_ulong start = nanoseconds(first_ != nullptr ? first_.get() : get(), CL_PROFILING_COMMAND_START);
  return static_cast<double>(end - std::min(start, end)) * 1e-9;
}

Queue::Queue(std::string_view device, Profiling profiling) : Queue(select_device(device), profiling) {}

Queue::Queue(cl_device_id device, Profiling profiling)
    : context_(create<ContextHandle>("creating a context", clCreateContext, nullptr, 1, &device, nullptr,
                                     nullptr)) {
  const cl_command_queue_properties properties = profiling == Profiling::on ? CL_QUEUE_PROFILING_ENABLE : 0;
  QueueHandle::operator=(
      create<QueueHandle>("creating a queue", clCreateCommandQueue, context_.get(), device, properties));
}

std::string Queue::device_name() const {
  return query_text(clGetDeviceInfo, inspect(get()).device, CL_DEVICE_NAME);
}

void Queue::finish() const { check(clFinish(get()), "finishing a queue"); }

MemoryHandle allocate(cl_command_queue queue, Index count, Type type, const void* data) {
  if (count < 0 || count > max_extent) {
    throw Error(Fault::dimension, fmt::format("a buffer of {} elements is out of range", count));
  }
  return create_buffer(inspect(queue).context, count * bytes_of(type), data);
}

void download(cl_command_queue queue, cl_mem buffer, std::size_t bytes, void* data) {
  if (!inspect(queue).in_order)
    check(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr), "enqueuing a barrier");
  if (bytes == 0) return;
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, nullptr, nullptr), "reading a buffer");
}

}  // namespace kiln
