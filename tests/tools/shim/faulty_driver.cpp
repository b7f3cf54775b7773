// Preloaded into the command, this makes the driver misbehave as FAULT says on each kernel but a process's
// first: it crashes, hangs, or skips the launch. "slow-first" makes the first kernel lose any race.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

extern "C" __attribute__((visibility("default"))) cl_int clEnqueueNDRangeKernel(
    cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* items,
    const size_t* group, cl_uint wait_count, const cl_event* wait, cl_event* event) {
  static cl_kernel first = kernel;
  const std::string_view fault = std::getenv("FAULT");
  if (kernel == first && fault == "slow-first") usleep(20000);
  if (kernel == first || fault == "slow-first") {
    static const auto launch =
        reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel"));
    return launch(queue, kernel, dimensions, offset, items, group, wait_count, wait, event);
  }

  if (fault == "crash") raise(SIGKILL);
  if (fault == "hang") pause();
  return clEnqueueMarkerWithWaitList(queue, wait_count, wait, event);
}
