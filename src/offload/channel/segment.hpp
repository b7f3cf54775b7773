// Memory that the program shares with its helper. It is System V's kind, which needs no file descriptor.
#pragma once

#include <memory>

#include "kiln/types.hpp"

namespace kiln::offload {

struct SharedPlace {
  int segment;
  Index offset;  // In bytes.
};

/// It ends with the last process that holds it, and a forked child does not inherit it.
class Segment {
 public:
  Segment() = default;

  /// These throw std::system_error.
  static Segment create(Index bytes);
  static Segment attach(int id);

  /// Puts a new segment, which munmap frees, in the place of these pages. Leaves them if that fails.
  static void replace(void* pages, Index bytes);

  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] std::byte* data() const { return data_.get(); }
  [[nodiscard]] Index bytes() const { return bytes_; }

  /// False once the other process has let go of it, ended, or become another program.
  [[nodiscard]] bool is_shared() const;

 private:
  struct Detach {
    void operator()(std::byte* data) const;
  };

  int id_ = -1;
  Index bytes_ = 0;
  std::unique_ptr<std::byte, Detach> data_;
};

}  // namespace kiln::offload
