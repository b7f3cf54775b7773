// Finding devices and describing them.
#pragma once

#include "model/device.hpp"
#include "runtime/opencl.hpp"

namespace kiln {

/// Every device of every platform, in the order that numbers them.
std::vector<cl_device_id> all_devices();

/// Takes what Queue's constructor does.
cl_device_id select_device(std::string_view wanted);

/// Features are those that the architecture promises. They are probed on first use.
Device describe_device(cl_device_id id);

}  // namespace kiln
