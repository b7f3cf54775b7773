#include "runtime/program.hpp"

#include <fmt/core.h>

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

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

}  // namespace

ProgramHandle build_program(cl_context context, cl_device_id id, const Kernel& kernel) {
  const char* source = kernel.source.c_str();

  auto program =
      create<ProgramHandle>("creating a program", clCreateProgramWithSource, context, 1, &source, nullptr);
  build(program, id, kernel);
  if ((kernel.needs & feature_hopper) == 0) return program;
  program = load_binary(context, id, retarget_for_hopper(binary_of(program, id)));
  build(program, id, kernel);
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

std::string retarget_for_hopper(std::string ptx) {
  replace_all(ptx, ".target sm_90", ".target sm_90a");
  replace_all(ptx, hopper_mark, "");
  // The assembler ignores setmaxnreg unless it knows how many registers a thread starts with.
  ptx.insert(ptx.find('{', ptx.find(".entry")), ".minnctapersm 1\n");
  return ptx;
}

}  // namespace kiln
