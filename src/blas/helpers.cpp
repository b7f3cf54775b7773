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

Queue::Queue(std::string_view device) : Queue(select_device(device)) {}

Queue::Queue(cl_device_id device)
    : context_(create<ContextHandle>("creating a context", clCreateContext, nullptr, 1, &device, nullptr,
                                     nullptr)) {
  QueueHandle::operator=(create<QueueHandle>("creating a queue", clCreateCommandQueue, context_.get(), device,
                                             cl_command_queue_properties{0}));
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
