// Where an operand's stored elements lie in the program's memory, and where in a compact copy.
#pragma once

#include <functional>
#include <span>
#include <tuple>

#include "kiln/view.hpp"

namespace kiln::offload {

/// How many threads share the parts of one copy.
inline constexpr unsigned most_copying_threads = 12;

/// The same for two views whose compact copies are the same, such as a matrix and its transpose.
using Identity = std::tuple<Memory, Type, std::array<Index, 7>>;

class Packing {
 public:
  /// The view's buffer is a host pointer.
  explicit Packing(const View& host);

  [[nodiscard]] Identity identity() const;
  [[nodiscard]] const View& on_host() const { return host_; }
  [[nodiscard]] Index bytes() const;
  /// The operand, once its compact copy is in `buffer`.
  [[nodiscard]] View on_device(Memory buffer) const;

  /// Takes elements that are neighbours in the program's memory, and their offset in the copy, in bytes.
  using Visit = std::function<void(std::span<std::byte> run, Index offset)>;

  /// The stored elements are divided into parts, each worth a thread's time.
  [[nodiscard]] Index parts() const;
  void for_each_run(Index part, const Visit& visit) const;

 private:
  bool turned_;  // The views below are transposed, so that their columns run along memory.
  View host_;
  View compact_;
};

}  // namespace kiln::offload
