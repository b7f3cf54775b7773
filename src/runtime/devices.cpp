#include "runtime/devices.hpp"

#include <fmt/core.h>

#include <tuple>

#include "runtime/settings.hpp"

namespace kiln {
namespace {

// From cl_nv_device_attribute_query, which Apple's headers lack.
constexpr cl_device_info nvidia_major_version = 0x4000;
constexpr cl_device_info nvidia_minor_version = 0x4001;

/// OpenCL has no query for this, but a CPU device is the processor that this code runs on.
int cpu_vector_registers([[maybe_unused]] int vector_bytes) {
#ifdef __aarch64__
  return 32;
#else
  return vector_bytes == 64 ? 32 : 16;
#endif
}

template <class T>
T property(cl_device_id id, cl_device_info name) {
  return query<T>(clGetDeviceInfo, id, name);
}

bool has_type(cl_device_id id, cl_device_type type) {
  return (property<cl_device_type>(id, CL_DEVICE_TYPE) & type) != 0;
}

/// GPUs first, and among them those with memory of their own.
auto rank(cl_device_id id) {
  return std::tuple(has_type(id, CL_DEVICE_TYPE_GPU),
                    property<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) == 0,
                    Index{property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS)} *
                        property<cl_uint>(id, CL_DEVICE_MAX_CLOCK_FREQUENCY));
}

bool matches(cl_device_id id, std::size_t number, const std::string& wanted) {
  if (wanted == "gpu") return has_type(id, CL_DEVICE_TYPE_GPU);
  if (wanted == "cpu") return has_type(id, CL_DEVICE_TYPE_CPU);
  if (!wanted.empty() && wanted.find_first_not_of("0123456789") == std::string::npos) {
    return wanted == std::to_string(number);
  }
  return lower_case(query_text(clGetDeviceInfo, id, CL_DEVICE_NAME)).find(wanted) != std::string::npos;
}

void add_nvidia_features(cl_device_id id, Device& device) {
  const int architecture = static_cast<int>(10 * property<cl_uint>(id, nvidia_major_version) +
                                            property<cl_uint>(id, nvidia_minor_version));
  device.nvidia_architecture = architecture;
  if (architecture >= 70) device.features |= feature_ptx;
  if (architecture < 80) return;
  device.features |= feature_mma_16;
  // Only the data-centre chips have FP64 tensor cores worth using, and they have more local memory.
  const bool data_centre = architecture == 80 || architecture == 90 || architecture == 100;
  if (data_centre) device.features |= feature_mma_f64;
  if (architecture == 90) device.features |= feature_hopper;
  device.large_local_bytes = Index{1024} * (!data_centre ? 99 : architecture == 80 ? 163 : 227);
}

}  // namespace

std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0)
      continue;
    devices.resize(devices.size() + count);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count], nullptr),
          "listing devices");
  }
  return devices;
}

cl_device_id select_device(std::string_view wanted) {
  if (wanted.empty()) wanted = variable("KILN_DEVICE");
  const std::vector<cl_device_id> devices = all_devices();
  cl_device_id best = nullptr;
  std::string known;
  for (std::size_t number = 0; number < devices.size(); ++number) {
    cl_device_id id = devices[number];
    known += fmt::format("\n  {}: {}", number, query_text(clGetDeviceInfo, id, CL_DEVICE_NAME));
    if (matches(id, number, lower_case(wanted)) && (best == nullptr || rank(id) > rank(best))) best = id;
  }
  if (best != nullptr) return best;
  throw Error(Fault::value,
              devices.empty()
                  ? "no OpenCL device was found; install a driver, such as pocl-opencl-icd"
                  : fmt::format("no OpenCL device matches '{}'. The devices are:{}", wanted, known),
              {}, CL_DEVICE_NOT_FOUND);
}

Device describe_device(cl_device_id id) {
  const std::string extensions = query_text(clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
  const auto offers = [&](std::string_view name) { return extensions.find(name) != std::string::npos; };
  const auto bytes = [&](cl_device_info name) { return static_cast<Index>(property<cl_ulong>(id, name)); };
  const auto size = [&](cl_device_info name) { return static_cast<Index>(property<std::size_t>(id, name)); };
  const auto item_limits = property<std::array<std::size_t, 16>>(id, CL_DEVICE_MAX_WORK_ITEM_SIZES);

  Device device;
  device.name = query_text(clGetDeviceInfo, id, CL_DEVICE_NAME);
  device.vendor = query_text(clGetDeviceInfo, id, CL_DEVICE_VENDOR);
  device.driver = query_text(clGetDeviceInfo, id, CL_DRIVER_VERSION);
  device.cpu = has_type(id, CL_DEVICE_TYPE_CPU) && !has_type(id, CL_DEVICE_TYPE_GPU);
  device.doubles = offers("cl_khr_fp64");
  device.compute_units = static_cast<int>(property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS));
  device.max_group = static_cast<int>(
      std::min({size(CL_DEVICE_MAX_WORK_GROUP_SIZE), static_cast<Index>(item_limits[0]), Index{1024}}));
  device.vector_bytes =
      std::clamp(4 * static_cast<int>(property<cl_uint>(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)), 16, 64);
  if (device.cpu) device.vector_registers = cpu_vector_registers(device.vector_bytes);
  device.local_bytes = bytes(CL_DEVICE_LOCAL_MEM_SIZE);
  device.memory_bytes = bytes(CL_DEVICE_GLOBAL_MEM_SIZE);
  device.max_buffer_bytes = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  if (property<cl_bool>(id, CL_DEVICE_IMAGE_SUPPORT) != 0) {
    device.image_width = size(CL_DEVICE_IMAGE2D_MAX_WIDTH);
    device.image_height = size(CL_DEVICE_IMAGE2D_MAX_HEIGHT);
    device.prefers_images =
        !device.cpu && (lower_case(device.vendor).starts_with("qualcomm") ||
                        property<cl_device_local_mem_type>(id, CL_DEVICE_LOCAL_MEM_TYPE) == CL_GLOBAL);
  }
  if (offers("cl_nv_device_attribute_query") && offers("cl_nv_compiler_options"))
    add_nvidia_features(id, device);
  return device;
}

}  // namespace kiln
