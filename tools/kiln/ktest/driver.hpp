// Runs a printed plan with plain OpenCL and checks it. `kiln ktest` copies this into each reproducer.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include <bit>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <stdexcept>

#include "check/reference/inputs.hpp"
#include "check/reference/outputs.hpp"
#include "check/reference/sampling.hpp"
#include "runtime/retarget.hpp"

namespace reproducer {

using reference::Index;
using reference::Number;
using Bytes = std::vector<unsigned char>;

enum class Type { f32, f64, c32, c64, f16, bf16, u32, i64 };

template <class T>
Bytes values(std::initializer_list<T> list) {
  Bytes bytes(list.size() * sizeof(T));
  std::memcpy(bytes.data(), list.begin(), bytes.size());
  return bytes;
}

/// Memory that must not be read is all ones, which is NaN.
struct Array {
  Array(const char* its_name, Type its_type, Index size)
      : name(its_name), type(its_type), bytes(static_cast<std::size_t>(size) * width(), 0xff) {}

  [[nodiscard]] std::size_t width() const {
    return std::array{4U, 8U, 8U, 16U, 2U, 2U, 4U, 8U}[static_cast<std::size_t>(type)];
  }
  [[nodiscard]] std::size_t start(Index address) const { return static_cast<std::size_t>(address) * width(); }

  /// 16-bit values are cut short, and flushed to zero where half has no normal number.
  void set(Index address, Number value) {
    const auto word = std::bit_cast<std::uint32_t>(static_cast<float>(value.real()));
    const std::uint32_t half =
        std::abs(value) < 0x1p-14 ? 0 : (word >> 16 & 0x8000) | (((word & 0x7fffffff) >> 13) - (112 << 10));
    const Bytes element = type == Type::f16    ? values({static_cast<std::uint16_t>(half)})
                          : type == Type::bf16 ? values({static_cast<std::uint16_t>(word >> 16)})
                          : type == Type::f32 || type == Type::c32 ? values({std::complex<float>(value)})
                                                                   : values({value});
    std::memcpy(&bytes[start(address)], element.data(), width());
  }

  [[nodiscard]] Number get(Index address) const {
    const auto as = [&]<class T>(T element) {
      std::memcpy(static_cast<void*>(&element), &bytes[start(address)], width());
      return element;
    };
    switch (type) {
      case Type::f32:
      case Type::c32: return as(std::complex<float>());
      case Type::f64:
      case Type::c64: return as(Number());
      case Type::u32:
      case Type::i64: return static_cast<double>(as(Index{0}));
      case Type::bf16: return std::bit_cast<float>(as(0U) << 16);
      case Type::f16: break;
    }
    const std::uint32_t half = as(0U);
    if ((half & 0x7c00) == 0x7c00) return NAN;
    return std::bit_cast<float>((half & 0x8000) << 16 | (half & 0x7fff) << 13) * 0x1p112;
  }

  std::string name;
  Type type;
  Bytes bytes;
};

/// A kernel's argument: the name of a memory object, or plain bytes.
struct Argument {
  Argument(const char* name) : memory(name) {}
  Argument(Bytes plain) : bytes(std::move(plain)) {}

  std::string memory;
  Bytes bytes;
};

struct Step {
  std::string file;
  std::string kernel;
  std::size_t groups = 0;
  std::size_t group_size = 0;
  std::vector<Argument> arguments;
};

struct Plan {
  std::string device;
  std::string build_options;
  std::string hopper_mark;
  reference::Problem problem;
  std::vector<Array> arrays;
  std::size_t scratch_bytes = 0;
  std::size_t counters = 0;
  Bytes constants;
  std::vector<std::array<std::size_t, 2>> images;
  std::vector<Step> steps;
};

inline void check(cl_int status, const std::string& doing) {
  if (status != CL_SUCCESS)
    throw std::runtime_error("OpenCL error " + std::to_string(status) + " while " + doing);
}

template <class Create, class... Arguments>
auto create(const std::string& doing, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* object = function(arguments..., &status);
  check(status, doing);
  return object;
}

/// The first device whose name holds `wanted`.
inline cl_device_id find_device(const std::string& wanted) {
  std::array<cl_platform_id, 16> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, 64> devices{};
    if (platform != nullptr)
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
    for (cl_device_id device : devices) {
      std::array<char, 1024> name{};
      if (device != nullptr) clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr);
      if (device != nullptr && std::strstr(name.data(), wanted.c_str()) != nullptr) return device;
    }
  }
  throw std::runtime_error("no device is called '" + wanted +
                           "'; give part of another one's name as the argument");
}

/// Its OpenCL objects last until the program ends.
class Runner {
 public:
  Runner(const Plan& plan, const std::string& device, std::filesystem::path folder)
      : plan_(plan),
        folder_(std::move(folder)),
        device_(find_device(device)),
        context_(create("creating a context", clCreateContext, nullptr, 1, &device_, nullptr, nullptr)),
        queue_(create("creating a queue", clCreateCommandQueue, context_, device_, 0)) {
    for (const Array& array : plan.arrays) add_buffer(array.name, array.bytes);
    add_buffer("scratch", Bytes(plan.scratch_bytes, 0xff));
    add_buffer("counters", Bytes(4 * plan.counters, 0));
    add_buffer("constants", plan.constants);
    for (std::size_t number = 0; number < plan.images.size(); ++number) {
      const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
      cl_image_desc shape{};
      shape.image_type = CL_MEM_OBJECT_IMAGE2D;
      shape.image_width = plan.images[number][0];
      shape.image_height = plan.images[number][1];
      memory_["image" + std::to_string(number)] =
          create("creating an image", clCreateImage, context_, CL_MEM_READ_WRITE, &format, &shape, nullptr);
    }
  }

  /// Returns the arrays as the plan leaves them.
  std::vector<Array> run() {
    for (const Step& step : plan_.steps) launch(step);
    std::vector<Array> results = plan_.arrays;
    for (Array& array : results) {
      check(clEnqueueReadBuffer(queue_, memory_[array.name], CL_TRUE, 0, array.bytes.size(),
                                array.bytes.data(), 0, nullptr, nullptr),
            "reading " + array.name);
    }
    return results;
  }

 private:
  void add_buffer(const std::string& name, Bytes contents) {
    if (contents.empty()) return;
    memory_[name] = create("creating " + name, clCreateBuffer, context_, CL_MEM_COPY_HOST_PTR,
                           contents.size(), contents.data());
  }

  cl_program built(cl_program program, const std::string& file) {
    if (clBuildProgram(program, 1, &device_, plan_.build_options.c_str(), nullptr, nullptr) == CL_SUCCESS)
      return program;
    std::size_t size = 0;
    clGetProgramBuildInfo(program, device_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    clGetProgramBuildInfo(program, device_, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    throw std::runtime_error(file + " does not build:\n" + log);
  }

  cl_program load(const std::string& name) {
    std::ifstream file(std::filesystem::exists(folder_ / name) ? folder_ / name
                                                               : std::filesystem::path(name));
    std::string source;
    if (!std::getline(file, source, '\0'))
      throw std::runtime_error(name + " is neither beside the program nor in this folder");
    const char* text = source.c_str();
    cl_program program =
        built(create("loading " + name, clCreateProgramWithSource, context_, 1, &text, nullptr), name);
    if (source.find(plan_.hopper_mark) == std::string::npos) return program;

    std::size_t size = 0;
    check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr), "reading PTX");
    std::string ptx(size, '\0');
    char* into = ptx.data();
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(char*), &into, nullptr), "reading PTX");
    ptx = kiln::retarget_for_hopper(ptx, plan_.hopper_mark);
    size = ptx.size();
    const auto* binary = reinterpret_cast<const unsigned char*>(ptx.data());
    return built(
        create("loading PTX", clCreateProgramWithBinary, context_, 1, &device_, &size, &binary, nullptr),
        name);
  }

  void launch(const Step& step) {
    cl_kernel& kernel = kernels_[step.file];
    if (kernel == nullptr)
      kernel = create("finding " + step.kernel + " in " + step.file, clCreateKernel, load(step.file),
                      step.kernel.c_str());
    cl_uint position = 0;
    for (const Argument& argument : step.arguments) {
      check(argument.bytes.empty()
                ? clSetKernelArg(kernel, position, sizeof(cl_mem), &memory_[argument.memory])
                : clSetKernelArg(kernel, position, argument.bytes.size(), argument.bytes.data()),
            "setting argument " + std::to_string(position) + " of " + step.file);
      ++position;
    }
    const std::size_t items = step.groups * step.group_size;
    check(clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &items, &step.group_size, 0, nullptr, nullptr),
          "launching " + step.file);
    check(clFinish(queue_), "running " + step.file);
  }

  const Plan& plan_;
  std::filesystem::path folder_;
  cl_device_id device_;
  cl_context context_;
  cl_command_queue queue_;
  std::map<std::string, cl_mem> memory_;
  std::map<std::string, cl_kernel> kernels_;
};

inline void fill(Plan& plan) {
  for (std::size_t index = 0; index < plan.problem.operands.size(); ++index) {
    const reference::Operand& operand = plan.problem.operands[index];
    plan.problem.for_each_stored(index, [&](const reference::Position& at) {
      if (!reference::is_read(plan.problem, at)) return;
      plan.arrays[operand.array].set(operand.address(at.row, at.col, at.item),
                                     reference::input(plan.problem, at));
    });
  }
}

/// Prints the first few faults, and returns whether there were none.
inline bool verify(const Plan& plan, const std::vector<Array>& results) {
  reference::Problem problem = plan.problem;
  problem.before = [&](std::size_t array, Index address) { return plan.arrays[array].get(address); };
  problem.after = [&](std::size_t array, Index address) { return results[array].get(address); };
  std::vector<Array> untouched = results;
  Index checked = 0;
  Index faults = 0;
  std::cout.precision(17);
  for (std::size_t index = 0; index < problem.operands.size(); ++index) {
    const reference::Operand& operand = problem.operands[index];
    if (operand.access == reference::Access::read) continue;
    const Array& before = plan.arrays[operand.array];
    for (const reference::Position& at : reference::positions_to_check(problem, index, 1 << 23, 1 << 23)) {
      const reference::Comparison result = reference::compare(problem, at);
      ++checked;
      if (result.agrees() || ++faults > 10) continue;
      std::cout << (problem.solves() ? "the residual check of " : "") << before.name << '['
                << operand.address(at.row, at.col, at.item) << "] is " << result.actual << " but should be "
                << result.expected << " within " << result.bound << '\n';
    }
    problem.for_each_stored(index, [&](const reference::Position& at) {
      const std::size_t start = before.start(operand.address(at.row, at.col, at.item));
      std::memcpy(&untouched[operand.array].bytes[start], &before.bytes[start], before.width());
    });
  }
  for (std::size_t array = 0; array < results.size(); ++array) {
    if (untouched[array].bytes == plan.arrays[array].bytes) continue;
    ++faults;
    std::cout << results[array].name << " changed where it holds no output\n";
  }
  std::cout << (faults == 0 ? "passed: " : "FAILED: ") << faults << " mismatches in " << checked
            << " outputs\n";
  return faults == 0;
}

/// Exits with 0 if the result is right, 1 if it is wrong, and 2 if the plan did not run.
inline int main(Plan plan, int count, char** words) {
  try {
    fill(plan);
    Runner runner(plan, count > 1 ? words[1] : plan.device, std::filesystem::path(words[0]).parent_path());
    return verify(plan, runner.run()) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}

}  // namespace reproducer
