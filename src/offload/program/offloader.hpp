// One process's use of its device.
#pragma once

#include "offload/program/helper.hpp"
#include "offload/program/judge.hpp"
#include "offload/settings.hpp"

namespace kiln::offload {

/// Safe to use from any thread. Calls take turns on the device.
class Offloader {
 public:
  /// Never destroyed, and new in a forked child.
  static Offloader& of_this_process();

  [[nodiscard]] Mode mode() const { return settings_.mode; }

  /// Each BLAS has its own, by its library's handle.
  Judge& judge_for(void* library);

  /// Looks for a device, if the work so far makes that worthwhile.
  bool pays(Judge& judge, const Work& work);

  /// Returns the seconds that the call took. Throws if it fails.
  double run(const Arguments& arguments, Porter& porter);

 private:
  Offloader();

  /// Throws if a thread has left its turn by a long jump, or if the helper is another process's.
  std::unique_lock<std::timed_mutex> take_turn();

  /// Null if there is none to use, in which case `no_device_` says why.
  const Device* device();

  pid_t process_;
  Settings settings_;
  std::mutex judges_mutex_;
  std::map<void*, Judge> judges_;
  std::timed_mutex turn_;
  std::atomic<bool> turn_abandoned_ = false;
  std::atomic<bool> searched_ = false;
  const Device* device_ = nullptr;
  std::string no_device_;
  Helper helper_;
};

}  // namespace kiln::offload
