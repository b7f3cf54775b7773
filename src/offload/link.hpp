// What offloading keeps from call to call: the device's queues, spare buffers and the copying threads.
#pragma once

#include <map>

#include "model/device.hpp"
#include "offload/crew.hpp"
#include "runtime/opencl.hpp"

namespace kiln::offload {

/// A device buffer, or pinned host memory, which the bus can reach without the driver copying it.
struct Block {
  MemoryHandle buffer;
  Index bytes = 0;
  std::shared_ptr<std::byte> host{};  // Unmaps the buffer.
};

class BlockPool {
 public:
  /// With a queue to map them on, the blocks are pinned host memory.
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
  Link(cl_device_id id, Index bytes);

  Index device_bytes;  // The most that operands may take.
  Queue compute;
  cl_context context;
  QueueHandle uploads;
  QueueHandle downloads;
  BlockPool on_device;
  BlockPool pinned;
  Crew crew;
};

}  // namespace kiln::offload
