// Watches the kernels that the libraries launch, by standing between them and the OpenCL loader.
#pragma once

#include <set>
#include <vector>

#include "kiln/queue.hpp"

namespace kiln::test {

struct Launch {
  cl_command_queue queue;
  std::set<cl_mem> arguments;  // Every argument of a handle's size.
};

/// The launches of this thread since it last asked.
std::vector<Launch> take_launches();

}  // namespace kiln::test
