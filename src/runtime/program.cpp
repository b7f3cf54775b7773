#include "runtime/program.hpp"

#include <fmt/core.h>

#include <chrono>

#include "runtime/disk_cache.hpp"
#include "runtime/log.hpp"
#include "runtime/retarget.hpp"

namespace kiln {
namespace {

void build(cl_program program, cl_device_id id, const Kernel& kernel) {
  const cl_int status = clBuildProgram(program, 1, &id, build_options, nullptr, nullptr);
  if (status == CL_SUCCESS) return;
  throw Error(Fault::opencl,
              fmt::format("OpenCL error {} while building {}:\n{}", status, kernel.name,
                          query_text(clGetProgramBuildInfo, program, id, CL_PROGRAM_BUILD_LOG)),
              {}, status);
}

ProgramHandle load_binary(cl_context context, cl_device_id id, const std::string& binary) {
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  return create<ProgramHandle>("loading a program", clCreateProgramWithBinary, context, 1, &id, &size, &bytes,
                               nullptr);
}

ProgramHandle compile(cl_context context, cl_device_id id, const Kernel& kernel) {
  const char* source = kernel.source.c_str();

  auto program =
      create<ProgramHandle>("creating a program", clCreateProgramWithSource, context, 1, &source, nullptr);
  build(program, id, kernel);
  const bool hopper = (kernel.needs & feature_hopper) != 0;
  if (!hopper && kernel.resident_groups == 0) return program;
  const std::string ptx = binary_of(program, id);
  program = load_binary(
      context, id,
      hopper ? retarget_for_hopper(ptx, hopper_mark) : with_resident_groups(ptx, kernel.resident_groups));
  build(program, id, kernel);
  return program;
}

/// Empty if the driver no longer takes the binary.
ProgramHandle reload(cl_context context, cl_device_id id, const Kernel& kernel, const std::string& binary) {
  try {
    ProgramHandle program = load_binary(context, id, binary);
    build(program, id, kernel);
    return program;
  } catch (const Error& error) {
    log_detail(fmt::format("cache: {}", error.what()));
    return {};
  }
}

std::string cache_key(cl_device_id id, const Kernel& kernel) {
  return fmt::format("{}\n{} {}\n{}", driver_identity(id), KILN_VERSION, build_options, kernel.source);
}

std::string platform_text(cl_device_id id, cl_platform_info name) {
  return query_text(clGetPlatformInfo, query<cl_platform_id>(clGetDeviceInfo, id, CL_DEVICE_PLATFORM), name);
}

}  // namespace

bool caches_for_itself(cl_device_id id) {
  return platform_text(id, CL_PLATFORM_NAME) == "Portable Computing Language";
}

void keep_program(cl_program program, cl_device_id id, const Kernel& kernel) {
  const std::string binary = binary_of(program, id);
  if (binary.empty()) throw Error(Fault::opencl, "the driver gives no binary to keep");
  DiskCache::of_user().save(cache_key(id, kernel), binary);
}

ProgramHandle build_program(cl_context context, cl_device_id id, const Kernel& kernel) {
  const auto start = std::chrono::steady_clock::now();

  ProgramHandle program;
  if (const std::optional<std::string> binary = DiskCache::of_user().load(cache_key(id, kernel)))
    program = reload(context, id, kernel, *binary);
  const bool cached = program.get() != nullptr;
  if (!cached) {
    program = compile(context, id, kernel);
    try {
      if (!caches_for_itself(id) && DiskCache::of_user().prepare()) keep_program(program, id, kernel);
    } catch (const Error& error) {
      log_detail(fmt::format("cache: {}", error.what()));
    }
  }
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  log_detail(fmt::format("{} {} in {:.0f} ms", cached ? "loaded" : "built", kernel.name, took.count()));
  return program;
}

std::string binary_of(cl_program program, cl_device_id id) {
  const std::size_t count = query<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
  const auto get = [&]<class T>(cl_program_info name, std::vector<T>& values) {
    check(clGetProgramInfo(program, name, count * sizeof(T), values.data(), nullptr),  // NOLINT(*-sizeof-*)
          "reading a program's binary");
  };
  std::vector<cl_device_id> devices(count);
  std::vector<std::size_t> sizes(count);
  get(CL_PROGRAM_DEVICES, devices);
  get(CL_PROGRAM_BINARY_SIZES, sizes);
  std::vector<std::string> binaries(count);
  std::vector<char*> targets(count);
  for (std::size_t device = 0; device < count; ++device) {
    binaries[device].resize(sizes[device]);
    targets[device] = binaries[device].data();
  }
  get(CL_PROGRAM_BINARIES, targets);
  return binaries.at(
      static_cast<std::size_t>(std::find(devices.begin(), devices.end(), id) - devices.begin()));
}

std::string driver_identity(cl_device_id id) {
  std::string identity = platform_text(id, CL_PLATFORM_VERSION);
  for (const cl_device_info name : {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION})
    identity += '\n' + query_text(clGetDeviceInfo, id, name);
  return identity;
}

}  // namespace kiln
