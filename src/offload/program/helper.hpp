// The program's end of its helper process.
#pragma once

#include <map>

#include "model/device.hpp"
#include "offload/channel/mailbox.hpp"
#include "offload/channel/segment.hpp"
#include "offload/program/porter.hpp"

namespace kiln::offload {

using Seconds = std::chrono::duration<double>;

/// One caller at a time, but for `pulse`.
class Helper {
 public:
  /// Starts the program at `path`, and waits for it to find a device. Throws if it finds none.
  const Device& start(const std::string& path, std::chrono::seconds timeout);

  /// Throws if the call fails. A helper that is silent for longer than `patience` is killed.
  void run(const Run& call, Porter& porter, Seconds patience);

  /// True once it has ended or been killed. It is not started again: a driver that crashed would again.
  [[nodiscard]] bool is_lost() const { return lost_; }
  /// Changes at least once in each watch_period that a caller spends waiting here.
  [[nodiscard]] unsigned pulse() const { return pulse_; }

 private:
  [[nodiscard]] Mailbox& mailbox() const;
  Report await_report(Seconds patience);
  [[noreturn]] void lose(const char* reason);
  void carry(const Report& request, Porter& porter, std::vector<Load>& piece);
  Load load_of(const Parcel& parcel);
  void release_staging();

  Segment mailbox_;
  pid_t process_ = 0;
  Device device_;
  std::atomic<bool> lost_ = false;
  std::atomic<unsigned> pulse_ = 0;
  std::map<int, Segment> staging_;
  bool staging_grew_ = false;
  Crew crew_;
};

}  // namespace kiln::offload
