#include "runtime/opencl.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kiln {

void throw_opencl(cl_int status, std::string_view doing) {
  throw Error(Fault::opencl, fmt::format("OpenCL error {} while {}", status, doing), {}, status);
}

void refuse_queue() {
  throw Error(Fault::queue, "queue: not a valid command queue", {}, CL_INVALID_COMMAND_QUEUE);
}

QueueInfo inspect(cl_command_queue queue) {
  QueueInfo info{queue};
  const auto get = [&]<class T>(cl_command_queue_info name, T& value) {
    // NOLINTNEXTLINE(*-sizeof-*)
    return clGetCommandQueueInfo(queue, name, sizeof(T), &value, nullptr) == CL_SUCCESS;
  };
  cl_command_queue_properties properties = 0;
  // Some drivers answer for any object, with whatever lies where a queue's fields would.
  if (queue == nullptr || !get(CL_QUEUE_CONTEXT, info.context) || !get(CL_QUEUE_DEVICE, info.device) ||
      !get(CL_QUEUE_PROPERTIES, properties) || info.context == nullptr || info.device == nullptr) {
    refuse_queue();
  }
  info.in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  info.profiles = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  return info;
}

Event enqueue_marker(cl_command_queue queue, std::span<const cl_event> wait, bool with_event) {
  cl_event marker = nullptr;
  check(clEnqueueMarkerWithWaitList(queue, static_cast<cl_uint>(wait.size()),
                                    wait.empty() ? nullptr : wait.data(), with_event ? &marker : nullptr),
        "enqueuing a marker");
  return Event(marker);
}

void flush_queues_of(std::span<const cl_event> events, cl_command_queue waiting) {
  for (cl_event event : events) {
    auto* const queue = query<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
    // The queue of an event that has ended may be gone.
    if (queue != nullptr && queue != waiting && !has_ended(event)) check(clFlush(queue), "flushing a queue");
  }
}

bool has_ended(cl_event event) {
  return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE;
}

std::vector<cl_device_id> devices_of(cl_context context) {
  std::vector<cl_device_id> devices(query<cl_uint>(clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES));
  check(
      clGetContextInfo(context, CL_CONTEXT_DEVICES, std::span(devices).size_bytes(), devices.data(), nullptr),
      "listing a context's devices");
  return devices;
}

MemoryHandle create_buffer(cl_context context, Index bytes, const void* contents) {
  const bool copy = contents != nullptr && bytes > 0;
  // Otherwise PoCL allocates at first use, and aborts if it cannot.
  const bool at_once = !copy && std::ranges::all_of(devices_of(context), [](cl_device_id id) {
    return (query<cl_device_type>(clGetDeviceInfo, id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  });
  return create<MemoryHandle>(
      "allocating device memory", clCreateBuffer, context,
      CL_MEM_READ_WRITE | (copy ? CL_MEM_COPY_HOST_PTR : 0) | (at_once ? CL_MEM_ALLOC_HOST_PTR : 0),
      static_cast<std::size_t>(std::max<Index>(bytes, 1)), copy ? const_cast<void*>(contents) : nullptr);
}

}  // namespace kiln
