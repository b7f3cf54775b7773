#include "reliability/shim.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace kiln::test {
namespace {

std::atomic<Shim*> active = nullptr;

template <class Action>
void with_shim(const Action& action) {
  if (Shim* shim = active.load(std::memory_order_relaxed)) {
    const std::lock_guard lock(shim->mutex);
    action(*shim);
  }
}

cl_int verdict_on(const char* name) {
  cl_int status = CL_SUCCESS;
  with_shim([&](const Shim& shim) { status = shim.verdict ? shim.verdict(name) : CL_SUCCESS; });
  return status;
}

void adopt(void* object, const char* origin, std::size_t bytes = 0) {
  if (object != nullptr)
    with_shim([&](Shim& shim) { shim.live[object] = {origin, 1, static_cast<Index>(bytes)}; });
}

template <auto function>
auto real(const char* name) {
  static const auto found = reinterpret_cast<decltype(function)>(dlsym(RTLD_NEXT, name));
  return found;
}

template <auto function, class... Arguments>
cl_int pass(const char* name, Arguments... arguments) {
  const cl_int status = verdict_on(name);
  return status != CL_SUCCESS ? status : real<function>(name)(arguments...);
}

template <auto function, class... Arguments>
auto make(const char* name, std::size_t bytes, cl_int* status, Arguments... arguments) {
  const cl_int verdict = verdict_on(name);
  if (status != nullptr) *status = verdict;
  const auto object = verdict != CL_SUCCESS ? nullptr : real<function>(name)(arguments..., status);
  adopt(object, name, bytes);
  return object;
}

template <auto function, class... Arguments>
cl_int enqueue(const char* name, cl_uint waits, const cl_event* wait, cl_event* event,
               Arguments... arguments) {
  const cl_int status = pass<function>(name, arguments..., waits, wait, event);
  if (status != CL_SUCCESS) return status;
  cl_event made = event == nullptr ? nullptr : *event;
  adopt(made, name);
  with_shim([&](Shim& shim) { shim.launches.push_back({{wait, wait + waits}, made}); });
  return status;
}

template <auto function, class Object>
cl_int count(const char* name, Object object, int change) {
  with_shim([&](Shim& shim) {
    const auto found = shim.live.find(object);
    if (found == shim.live.end()) return;
    found->second.references += change;
    if (found->second.references == 0) shim.live.erase(found);
  });
  return real<function>(name)(object);
}

}  // namespace

Shim::Shim() { active = this; }
Shim::~Shim() { active = nullptr; }

Index Shim::live_bytes() const {
  Index bytes = 0;
  for (const auto& [handle, object] : live) bytes += object.bytes;
  return bytes;
}

int Shim::count_live(std::string_view origin) const {
  return static_cast<int>(
      std::count_if(live.begin(), live.end(), [&](const auto& one) { return one.second.origin == origin; }));
}

}  // namespace kiln::test

using namespace kiln::test;

#define COUNTED(Kind, Raw)                                                                          \
  KILN_API cl_int clRetain##Kind(Raw object) { return count<clRetain##Kind>(__func__, object, 1); } \
  KILN_API cl_int clRelease##Kind(Raw object) { return count<clRelease##Kind>(__func__, object, -1); }
COUNTED(Context, cl_context)
COUNTED(CommandQueue, cl_command_queue)
COUNTED(MemObject, cl_mem)
COUNTED(Program, cl_program)
COUNTED(Kernel, cl_kernel)
COUNTED(Event, cl_event)

#define QUERY(function, Raw)                                                                   \
  KILN_API cl_int function(Raw object, cl_uint name, size_t size, void* value, size_t* used) { \
    return pass<function>(__func__, object, name, size, value, used);                          \
  }
QUERY(clGetPlatformInfo, cl_platform_id)
QUERY(clGetCommandQueueInfo, cl_command_queue)
QUERY(clGetMemObjectInfo, cl_mem)
QUERY(clGetProgramInfo, cl_program)
QUERY(clGetEventInfo, cl_event)

KILN_API cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                                size_t* used) {
  const cl_int status = pass<clGetDeviceInfo>(__func__, device, name, size, value, used);
  if (status != CL_SUCCESS || value == nullptr) return status;
  with_shim([&](const Shim& shim) {
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE && shim.memory_bytes != 0)
      *static_cast<cl_ulong*>(value) = shim.memory_bytes;
    if (shim.hides_doubles_and_images && (name == CL_DEVICE_EXTENSIONS || name == CL_DEVICE_IMAGE_SUPPORT))
      std::memset(value, 0, size);
  });
  return status;
}

KILN_API cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint name, size_t size,
                                         void* value, size_t* used) {
  return pass<clGetKernelWorkGroupInfo>(__func__, kernel, device, name, size, value, used);
}

KILN_API cl_context clCreateContext(const cl_context_properties* properties, cl_uint number,
                                    const cl_device_id* devices,
                                    void (*notify)(const char*, const void*, size_t, void*), void* data,
                                    cl_int* status) {
  return make<clCreateContext>(__func__, 0, status, properties, number, devices, notify, data);
}

KILN_API cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                               cl_command_queue_properties properties, cl_int* status) {
  return make<clCreateCommandQueue>(__func__, 0, status, context, device, properties);
}

KILN_API cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                               cl_int* status) {
  return make<clCreateBuffer>(__func__, size, status, context, flags, size, host);
}

KILN_API cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                              const cl_image_desc* shape, void* host, cl_int* status) {
  return make<clCreateImage>(__func__, shape->image_width * shape->image_height * 16, status, context, flags,
                             format, shape, host);
}

KILN_API cl_event clCreateUserEvent(cl_context context, cl_int* status) {
  return make<clCreateUserEvent>(__func__, 0, status, context);
}

KILN_API cl_program clCreateProgramWithSource(cl_context context, cl_uint number, const char** sources,
                                              const size_t* sizes, cl_int* status) {
  return make<clCreateProgramWithSource>(__func__, 0, status, context, number, sources, sizes);
}

KILN_API cl_program clCreateProgramWithBinary(cl_context context, cl_uint number, const cl_device_id* devices,
                                              const size_t* sizes, const unsigned char** binaries,
                                              cl_int* statuses, cl_int* status) {
  return make<clCreateProgramWithBinary>(__func__, 0, status, context, number, devices, sizes, binaries,
                                         statuses);
}

KILN_API cl_int clBuildProgram(cl_program program, cl_uint number, const cl_device_id* devices,
                               const char* options, void (*notify)(cl_program, void*), void* data) {
  return pass<clBuildProgram>(__func__, program, number, devices, options, notify, data);
}

KILN_API cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  return make<clCreateKernel>(__func__, 0, status, program, name);
}

KILN_API cl_int clSetKernelArg(cl_kernel kernel, cl_uint position, size_t size, const void* value) {
  return pass<clSetKernelArg>(__func__, kernel, position, size, value);
}

KILN_API cl_int clFlush(cl_command_queue queue) {
  with_shim([&](Shim& shim) { shim.flushed.push_back(queue); });
  return real<clFlush>(__func__)(queue);
}

KILN_API cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint waits, const cl_event* wait,
                                            cl_event* event) {
  return enqueue<clEnqueueMarkerWithWaitList>(__func__, waits, wait, event, queue);
}

KILN_API cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                       const size_t* offset, const size_t* items, const size_t* group,
                                       cl_uint waits, const cl_event* wait, cl_event* event) {
  bool oversized = false;
  with_shim([&](Shim& shim) {
    oversized = *group > shim.largest_group;
    shim.oversized_launches += oversized ? 1 : 0;
  });
  if (oversized) return CL_OUT_OF_RESOURCES;
  return enqueue<clEnqueueNDRangeKernel>(__func__, waits, wait, event, queue, kernel, dimensions, offset,
                                         items, group);
}
