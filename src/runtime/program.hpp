// Turns generated source into a program for one device.
#pragma once

#include "emit/kernel.hpp"
#include "runtime/opencl.hpp"

namespace kiln {

/// Some drivers print their warnings on the program's stderr.
inline constexpr const char* build_options = "-w";

/// From the disk cache if it can, and otherwise into it. Throws an Error that holds the compiler's message.
ProgramHandle build_program(cl_context context, cl_device_id id, const Kernel& kernel);

/// PoCL has a disk cache of its own, and asking it for a binary makes it compile the kernel a second time, so
/// build_program does not.
bool caches_for_itself(cl_device_id id);

/// Puts a built program in the disk cache, which must be prepared, or throws the reason why it cannot.
void keep_program(cl_program program, cl_device_id id, const Kernel& kernel);

/// What the driver compiled `program` to for one device. NVIDIA's is PTX text.
std::string binary_of(cl_program program, cl_device_id id);

/// All that a cached binary or probe result depends on, besides its source.
std::string driver_identity(cl_device_id id);

}  // namespace kiln
