// Carries one call's operands between the program's memory and the helper's segments. Nothing else writes
// to the program's memory, so whatever happens to the helper, the host can still finish the call.
#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "blas/routines.hpp"
#include "offload/channel/packing.hpp"
#include "offload/program/crew.hpp"
#include "offload/program/specials.hpp"

namespace kiln::offload {

/// Part of an operand, and the room for its compact copy.
struct Load {
  Packing packing;
  std::span<std::byte> compact;
};

/// Only the program's BLAS knows which flags or traps go with such a result.
struct NotFinite : std::runtime_error {
  NotFinite() : std::runtime_error("the result is not finite") {}
};

class Porter {
 public:
  enum class OnSpecials : std::uint8_t { refuse, deliver };

  /// Reserves the memory that `finish` may need.
  Porter(const Arguments& arguments, OnSpecials on_specials);

  // These throw if a load is no part of the call.
  void fetch(Crew& crew, const Load& load);
  /// May throw NotFinite.
  void deliver(Crew& crew, std::span<const Load> piece);

  /// Whether repeating the call would be wrong, as some of what it reads has changed.
  [[nodiscard]] bool has_changed_inputs() const { return !delivered_.empty(); }
  /// Has `repeat` run the whole call, and keeps what was delivered before.
  void finish(const std::function<void()>& repeat);

  /// The floating-point exceptions that turn what was fetched into what was delivered.
  [[nodiscard]] int exceptions() const;

 private:
  void check(const Load& load, bool as_output) const;

  Arguments arguments_;
  OnSpecials on_specials_;
  bool reads_output_;
  std::vector<Packing> delivered_;
  std::unique_ptr<std::byte[]> aside_;
  Specials fetched_specials_ = 0;
  Specials delivered_specials_ = 0;
};

}  // namespace kiln::offload
