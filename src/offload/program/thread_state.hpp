// What Kiln must heed of the calling thread's state, and what it must leave as it was.
#pragma once

#include <cfenv>
#include <csignal>
#include <optional>

namespace kiln::offload {

/// While it lasts, arithmetic does not trap. Then errno and the floating-point flags are as before.
class Traceless {
 public:
  Traceless();
  Traceless(const Traceless&) = delete;
  Traceless& operator=(const Traceless&) = delete;
  ~Traceless();

  /// Whether the thread computed as a device does: rounding to nearest, with subnormals, and without traps.
  [[nodiscard]] bool had_default_arithmetic() const { return !held_; }

 private:
  int errno_;
  int flags_;
  std::optional<std::fenv_t> held_;
};

/// Defers signals and cancellation for a moment in which others use this thread's stack. A thread that starts
/// meanwhile inherits the mask, and so never takes a signal that is meant for the program.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();

 private:
  sigset_t mask_{};
  int cancellation_ = 0;
};

}  // namespace kiln::offload
