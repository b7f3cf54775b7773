#include "compat/launches.hpp"

#include <dlfcn.h>

#include <cstring>

namespace {

thread_local std::set<cl_mem> arguments;
thread_local std::vector<kiln::test::Launch> launches;

}  // namespace

std::vector<kiln::test::Launch> kiln::test::take_launches() { return std::exchange(launches, {}); }

KILN_API cl_int clSetKernelArg(cl_kernel kernel, cl_uint position, size_t size, const void* value) {
  static auto* const real = reinterpret_cast<decltype(clSetKernelArg)*>(dlsym(RTLD_NEXT, __func__));
  if (size == sizeof(cl_mem) && value != nullptr) {
    cl_mem handle = nullptr;
    std::memcpy(&handle, value, size);
    arguments.insert(handle);
  }
  return real(kernel, position, size, value);
}

KILN_API cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                       const size_t* offset, const size_t* items, const size_t* group,
                                       cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  static auto* const real = reinterpret_cast<decltype(clEnqueueNDRangeKernel)*>(dlsym(RTLD_NEXT, __func__));
  launches.push_back({queue, std::exchange(arguments, {})});
  return real(queue, kernel, dimensions, offset, items, group, wait_count, wait_list, event);
}
