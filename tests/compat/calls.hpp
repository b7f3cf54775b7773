// Calls any routine of either library through its exported name. The parameter lists come from Kiln's routine
// table, so they check those of the generator.
#pragma once

#include "support/harness.hpp"

#include "clBLAS.h"
#include "clblast_c.h"

namespace kiln::test {

bool in_clblas(Routine routine, Type type);
bool in_clblast(Routine routine, Type type);

/// Each returns the status.
int call_clblas(const Arguments& arguments, std::span<const cl_command_queue> queues,
                std::span<const cl_event> wait = {}, cl_event* events = nullptr);
int call_clblast(const Arguments& arguments, cl_command_queue queue, cl_event* event = nullptr);

}  // namespace kiln::test
