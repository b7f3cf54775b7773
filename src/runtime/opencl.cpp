#include "runtime/opencl.hpp"

#include <fmt/core.h>

namespace kiln {

void throw_opencl(cl_int status, std::string_view doing) {
  throw Error(Fault::opencl, fmt::format("OpenCL error {} while {}", status, doing), {}, status);
}

QueueInfo inspect(cl_command_queue queue) {
  QueueInfo info{queue};
  if (queue == nullptr || clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &info.context,
                                                nullptr) != CL_SUCCESS) {
    throw Error(Fault::queue, "queue: not a valid command queue", {}, CL_INVALID_COMMAND_QUEUE);
  }
  info.device = query<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  const auto properties =
      query<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  info.in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  return info;
}

bool has_ended(cl_event event) {
  return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE;
}

MemoryHandle create_buffer(cl_context context, Index bytes, const void* contents) {
  const bool copy = contents != nullptr && bytes > 0;
  return create<MemoryHandle>("allocating device memory", clCreateBuffer, context,
                              CL_MEM_READ_WRITE | (copy ? CL_MEM_COPY_HOST_PTR : 0),
                              static_cast<std::size_t>(std::max<Index>(bytes, 1)),
                              copy ? const_cast<void*>(contents) : nullptr);
}

}  // namespace kiln
