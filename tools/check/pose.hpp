// Stand-ins for planning a call without its device or its memory.
#pragma once

#include "blas/routines.hpp"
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

/// Gives each operand a handle that is no buffer but differs from the others, which is all that plans look
/// at.
inline Arguments with_placeholder_buffers(Arguments arguments) {
  static std::array<char, 5> places{};
  for (std::size_t operand = 0; operand < places.size(); ++operand)
    arguments.operands.at(operand).buffer = reinterpret_cast<Memory>(&places.at(operand));
  return arguments;
}

}  // namespace kiln
