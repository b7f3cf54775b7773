// One process's use of its device.
#pragma once

#include "offload/judge.hpp"
#include "offload/pipeline.hpp"
#include "offload/settings.hpp"

namespace kiln::offload {

/// Safe to use from any thread. Calls take turns on the device.
class Offloader {
 public:
  /// Never destroyed, and new in a forked child.
  static Offloader& of_this_process();

  [[nodiscard]] Mode mode() const { return settings_.mode; }
  Judge& judge() { return judge_; }

  /// Looks for a device, if the work so far makes that worthwhile.
  bool pays(const Work& work);

  /// Returns the seconds that the call took. Throws as run_pipeline does.
  double run(const Call& call, std::vector<Packing>& delivered);

 private:
  Offloader();

  /// Null if there is none to use, in which case `no_device_` says why.
  const Device* device();

  Settings settings_;
  Judge judge_{measure_host_rate};
  std::once_flag searched_;
  cl_device_id id_ = nullptr;
  std::optional<Device> device_;
  std::string no_device_;
  std::mutex turn_;
  std::optional<Link> link_;
};

}  // namespace kiln::offload
