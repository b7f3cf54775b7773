// A plain description of a device: all that planning may know about it.
#pragma once

#include <string>

#include "model/types.hpp"

namespace kiln {

/// Abilities beyond OpenCL C 1.2. A device has one only while its probe has not failed.
enum Feature : std::uint8_t {
  feature_ptx = 1,      // Inline PTX: 32-lane warps, shuffles, and fences that order memory between groups.
  feature_mma_f64 = 2,  // FP64 mma.sync, cp.async and large local memory.
  feature_mma_16 = 4,   // Half and bfloat16 mma.sync, ldmatrix, cp.async and large local memory.
  feature_hopper = 8,   // wgmma and tensor copies.
};
using Features = unsigned;

struct Device {
  std::string name{};
  std::string vendor{};
  std::string driver{};
  bool cpu = false;
  bool doubles = true;
  bool prefers_images = false;  // A mobile GPU, whose texture path outruns its local memory.
  int compute_units = 1;
  int max_group = 256;    // Work-items.
  int vector_bytes = 16;  // The native SIMD width of a CPU.
  int vector_registers = 16;
  Index local_bytes = 32768;
  Index memory_bytes = Index{1} << 30;
  Index max_buffer_bytes = Index{1} << 28;
  Index image_width = 0;  // The largest 2-D image, or 0 without images.
  Index image_height = 0;
  int nvidia_architecture = 0;  // 90 for sm_90, and 0 for other vendors.
  Index large_local_bytes = 0;  // What kernels with a tensor-core feature may use.
  Features features = 0;

  [[nodiscard]] bool has(Features wanted) const { return (features & wanted) == wanted; }
};

}  // namespace kiln
