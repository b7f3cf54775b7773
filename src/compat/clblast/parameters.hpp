// The parameters of CLBlast's own kernels. They are kept so that its clients run, and no routine reads them.
#pragma once

#include "clblast/adapter.hpp"

namespace kiln::compat::blast {

using Parameters = std::unordered_map<std::string, std::size_t>;

/// Every Tune* template: retrieves the kernel's parameters for the queue's device.
int tune(const cl_command_queue* queue, const char* kernel, clblast::Precision precision,
         Parameters& parameters) noexcept;

}  // namespace kiln::compat::blast
