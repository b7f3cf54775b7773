// Turns generated source into a program for one device.
#pragma once

#include "emit/kernel.hpp"
#include "runtime/opencl.hpp"

namespace kiln {

/// Some drivers print their warnings on the program's stderr.
inline constexpr const char* build_options = "-w";

/// Throws an Error that holds the compiler's message.
ProgramHandle build_program(cl_context context, cl_device_id id, const Kernel& kernel);

/// What the driver compiled `program` to for one device. NVIDIA's is PTX text.
std::string binary_of(cl_program program, cl_device_id id);

/// Makes PTX that was compiled for sm_90 into PTX for sm_90a, with the marked instructions uncovered.
std::string retarget_for_hopper(std::string ptx);

}  // namespace kiln
