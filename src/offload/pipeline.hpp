// Runs a call whose operands are in host memory, overlapping uploads, kernels and downloads.
#pragma once

#include "offload/link.hpp"
#include "offload/packing.hpp"

namespace kiln::offload {

/// If it throws, `delivered` lists the pieces of output that hold their final values. All other memory is as
/// it was.
void run_pipeline(Link& link, const Call& call, std::vector<Packing>& delivered);

}  // namespace kiln::offload
