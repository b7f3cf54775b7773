// Checked calls into OpenCL.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kiln/queue.hpp"

namespace kiln {

using ProgramHandle = Handle<cl_program, clRetainProgram, clReleaseProgram>;
using KernelHandle = Handle<cl_kernel, clRetainKernel, clReleaseKernel>;

[[noreturn]] void throw_opencl(cl_int status, std::string_view doing);

inline void check(cl_int status, std::string_view doing) {
  if (status != CL_SUCCESS) throw_opencl(status, doing);
}

/// Calls a clCreate* function, adding its status argument, and owns the result.
template <class Owner, class Create, class... Arguments>
Owner create(std::string_view doing, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owner owner(function(arguments..., &status));
  check(status, doing);
  return owner;
}

/// Calls a clGet*Info function for a value of fixed size.
template <class T, class Query, class... Arguments>
T query(Query function, Arguments... arguments) {
  T value{};
  check(function(arguments..., sizeof(T), &value, nullptr), "querying an object");  // NOLINT(*-sizeof-*)
  return value;
}

template <class Query, class... Arguments>
std::string query_text(Query function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), "querying an object");
  std::string text(size, '\0');
  check(function(arguments..., size, text.data(), nullptr), "querying an object");
  text.erase(text.find_last_not_of(std::string_view("\0 \n", 3)) + 1);
  return text;
}

/// A command queue and what it belongs to.
struct QueueInfo {
  cl_command_queue queue = nullptr;
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  bool in_order = true;
  bool profiles = false;
};

[[noreturn]] void refuse_queue();

/// Throws if the queue is null or not a queue.
QueueInfo inspect(cl_command_queue queue);

/// Whether a status says that memory, or some other resource, ran out.
constexpr bool is_shortage(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
         status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
}

Event enqueue_marker(cl_command_queue queue, std::span<const cl_event> wait, bool with_event = true);

/// A queue may wait for ever on a command that another queue has not been told to start.
void flush_queues_of(std::span<const cl_event> events, cl_command_queue waiting);

std::vector<cl_device_id> devices_of(cl_context context);

/// True once the event has completed or failed.
bool has_ended(cl_event event);

MemoryHandle create_buffer(cl_context context, Index bytes, const void* contents = nullptr);

}  // namespace kiln
