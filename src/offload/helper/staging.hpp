// Host memory that the program can attach, and that the bus can reach without the driver copying it.
#pragma once

#include "offload/channel/segment.hpp"
#include "runtime/opencl.hpp"

namespace kiln::offload {

class Staging {
 public:
  Staging(cl_context context, cl_command_queue queue, Index bytes);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() { unmap(); }

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] SharedPlace place() const { return place_; }

 private:
  void map(cl_context context, cl_mem_flags flags, Index bytes, void* memory);
  void unmap();

  cl_command_queue queue_;
  Segment own_;  // Empty if the driver allocated the memory.
  MemoryHandle buffer_;
  std::byte* data_ = nullptr;
  SharedPlace place_{};
};

}  // namespace kiln::offload
