// Tensor-core paths use more than the driver advertises, so each must pass a small product before it is used.
#pragma once

#include "runtime/workspace.hpp"

namespace kiln {

/// Those of `wanted` that do not work. Each is tried once for a workspace, on a queue of its own.
Features failed_probes(Workspace& workspace, Features wanted);

}  // namespace kiln
