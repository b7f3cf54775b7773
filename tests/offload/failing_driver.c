// Preloaded, it lets GOOD_READS downloads through and refuses the rest.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* host, cl_uint count, const cl_event* wait, cl_event* event) {
  static int reads = 0;
  if (++reads > atoi(getenv("GOOD_READS"))) return CL_OUT_OF_RESOURCES;
  const __typeof__(&clEnqueueReadBuffer) real = dlsym(RTLD_NEXT, "clEnqueueReadBuffer");
  return real(queue, buffer, blocking, offset, size, host, count, wait, event);
}
