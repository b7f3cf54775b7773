#pragma once

#include "model/device.hpp"

namespace kiln {

/// Describes a device as a GPU with no vendor features, so that the portable GPU kernels run on it.
inline void pose_as_gpu(Device& device) {
  device.cpu = false;
  device.features = 0;
  device.vector_bytes = 16;
  device.max_group = std::min(device.max_group, 256);
  device.local_bytes = std::min<Index>(device.local_bytes, 49152);
}

}  // namespace kiln
