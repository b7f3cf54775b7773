// Plans a call and runs it, with a humbler plan wherever the driver refuses one.
#pragma once

#include "runtime/workspace.hpp"

namespace kiln {

/// What the environment and the device's scratch cap allow.
Policy default_policy(Workspace& workspace, Math math = Math::automatic);

/// `call` must have passed validation. `device` is the workspace's own, or any lesser description of it.
/// `cache` may be null; its plans must have been made for this device and policy.
Event execute(Workspace& workspace, const QueueInfo& queue, const Call& call, const Options& options,
              const Device& device, Policy policy, PlanCache* cache);

}  // namespace kiln
