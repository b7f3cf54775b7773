// Preloaded, it allocates pinned memory as CUDA does: some way into an anonymous shared mapping, at an
// address that it has reserved. It refuses memory that it is given.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <sys/mman.h>

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  const __typeof__(&clCreateBuffer) real = dlsym(RTLD_NEXT, "clCreateBuffer");
  if (flags & CL_MEM_USE_HOST_PTR) return real(context, flags, 0, host, status);
  if (!(flags & CL_MEM_ALLOC_HOST_PTR)) return real(context, flags, size, host, status);
  const size_t offset = 1024;
  char* pages = mmap(NULL, offset + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mmap(pages, offset + size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_ANONYMOUS, -1, 0);
  return real(context, CL_MEM_USE_HOST_PTR, size, pages + offset, status);
}
