// What offloading keeps from call to call: the device's queues and spare buffers.
#pragma once

#include <map>

#include "model/device.hpp"
#include "offload/helper/staging.hpp"
#include "runtime/opencl.hpp"

namespace kiln::offload {

/// A device buffer, or memory that the program shares, pinned so that the bus can reach it.
struct Block {
  MemoryHandle buffer;
  Index bytes = 0;
  std::shared_ptr<const Staging> staging{};
};

class BlockPool {
 public:
  /// With a queue to map them on, the blocks are shared and pinned.
  BlockPool(cl_context context, cl_command_queue mapping_queue) : context_(context), queue_(mapping_queue) {}

  /// What `take` rounds a size up to.
  static Index block_bytes(Index bytes);

  /// Before it allocates, frees spare blocks beyond `spare_limit` bytes.
  Block take(Index bytes, Index spare_limit);
  /// No command may still use the block.
  void give_back(Block block);
  void trim(Index spare_limit);

 private:
  cl_context context_;
  cl_command_queue queue_;
  std::multimap<Index, Block> spare_;
  Index spare_bytes_ = 0;
};

/// The device that KILN_DEVICE names. Where several are alike, the ranks of an MPI job take one each.
cl_device_id device_for_this_rank();

struct Link {
  explicit Link(cl_device_id id);

  Queue compute;
  cl_context context;
  QueueHandle uploads;
  QueueHandle downloads;
  BlockPool on_device;
  BlockPool pinned;
};

}  // namespace kiln::offload
