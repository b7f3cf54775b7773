// Moves an operand's stored elements, and no others, between the program's memory and a compact copy.
#pragma once

#include <tuple>

#include "kiln/view.hpp"
#include "offload/crew.hpp"

namespace kiln::offload {

/// The same for two views whose compact copies are the same, such as a matrix and its transpose.
using Identity = std::tuple<Memory, Type, std::array<Index, 7>>;

class Packing {
 public:
  /// The view's buffer is a host pointer.
  explicit Packing(const View& host);

  [[nodiscard]] Identity identity() const;
  [[nodiscard]] Index bytes() const;
  /// The operand, once its compact copy is in `buffer`.
  [[nodiscard]] View on_device(Memory buffer) const;

  void gather(Crew& crew, std::byte* compact) const { copy(crew, compact, true); }
  void scatter(Crew& crew, std::byte* compact) const { copy(crew, compact, false); }

 private:
  void copy(Crew& crew, std::byte* compact, bool gathers) const;
  void copy_column(Index col, std::byte* compact, bool gathers) const;

  bool turned_;  // The views below are transposed, so that their columns run along memory.
  View host_;
  View compact_;
};

}  // namespace kiln::offload
