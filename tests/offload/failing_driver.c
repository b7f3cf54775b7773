// Preloaded, it lets GOOD_READS downloads through. Then, as FAILURE says, it refuses, aborts or hangs.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int fails_by(const char* how) { return strcmp(getenv("FAILURE"), how) == 0; }

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (fails_by("abort at the start")) abort();
  while (fails_by("hang at the start")) pause();
  const __typeof__(&clGetPlatformIDs) real = dlsym(RTLD_NEXT, "clGetPlatformIDs");
  return real(room, platforms, count);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* host, cl_uint count, const cl_event* wait, cl_event* event) {
  static int reads = 0;
  if (++reads > atoi(getenv("GOOD_READS"))) {
    if (fails_by("abort")) abort();
    while (fails_by("hang")) pause();
    return CL_OUT_OF_RESOURCES;
  }
  const __typeof__(&clEnqueueReadBuffer) real = dlsym(RTLD_NEXT, "clEnqueueReadBuffer");
  return real(queue, buffer, blocking, offset, size, host, count, wait, event);
}
