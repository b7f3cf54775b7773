// A small owning buffer, for programs that have no OpenCL code of their own.
#pragma once

#include <initializer_list>

#include "kiln/matrix.hpp"
#include "kiln/queue.hpp"

namespace kiln {

/// Allocates `count` elements in the queue's context, copying `data` if it is not null.
KILN_API MemoryHandle allocate(cl_command_queue queue, Index count, Type type, const void* data = nullptr);
/// Waits for the queue's earlier work, then copies `bytes` from the start of `buffer`.
KILN_API void download(cl_command_queue queue, cl_mem buffer, std::size_t bytes, void* data);

template <class T>
class Buffer : public MemoryHandle {
 public:
  /// Uninitialised.
  Buffer(cl_command_queue queue, Index size)
      : MemoryHandle(allocate(queue, size, type_of<T>())), size_(size) {}
  Buffer(cl_command_queue queue, std::span<const T> values)
      : MemoryHandle(allocate(queue, std::ssize(values), type_of<T>(), values.data())),
        size_(std::ssize(values)) {}
  Buffer(cl_command_queue queue, std::initializer_list<T> values)
      : Buffer(queue, std::span<const T>(values.begin(), values.size())) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Matrix<T> matrix(Index rows, Index cols, Layout layout = Layout::column_major) const {
    return {get(), rows, cols, layout};
  }
  [[nodiscard]] Vector<T> vector() const { return {get(), size_}; }
  [[nodiscard]] Element<T> element(Index offset = 0) const { return {get(), offset}; }

  /// Waits for the queue's earlier work and returns the contents.
  [[nodiscard]] std::vector<T> read(cl_command_queue queue) const {
    std::vector<T> values(static_cast<std::size_t>(size_));
    download(queue, get(), values.size() * sizeof(T), values.data());
    return values;
  }

 private:
  Index size_;
};

template <class T>
Buffer(cl_command_queue, const std::vector<T>&) -> Buffer<T>;

}  // namespace kiln
