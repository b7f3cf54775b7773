// Decides which level-3 calls pay for their transfer: by an estimate at first, then by the clock.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>

#include "blas/routines.hpp"
#include "model/device.hpp"

namespace kiln::offload {

struct Work {
  explicit Work(const Arguments& arguments);

  Type type;
  double flops;
  double bytes;             // That cross the bus.
  std::array<int, 4> kind;  // Calls of one kind are taken to run at one rate.
};

/// A modest guess at the time that the device takes.
double estimated_seconds(const Work& work, const Device& device);

template <class Job>
double seconds_for(const Job& job) {
  const auto start = std::chrono::steady_clock::now();
  job();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Safe to use from any thread.
class Judge {
 public:
  /// Gives the flops a second of the program's BLAS. Asked once for each type.
  using HostRate = std::function<double(Type)>;

  explicit Judge(HostRate host_rate) : host_rate_(std::move(host_rate)) {}

  /// True once the calls shown to it would have taken the host about as long as a driver takes to start.
  bool justifies_starting(const Work& work);
  bool pays(const Work& work, const Device& device);

  void record_host(const Work& work, double seconds);
  /// Infinity for a call that failed.
  void record_device(const Work& work, double seconds);

 private:
  /// The best rates seen, in flops a second.
  struct Rates {
    double host = 0;
    double device = 0;
    int device_runs = 0;
  };

  double host_seconds(const Work& work);

  HostRate host_rate_;
  std::mutex mutex_;
  std::map<Type, double> host_rates_;
  std::map<std::array<int, 4>, Rates> by_kind_;
  double seconds_at_stake_ = 0;
};

/// Times a few products in the BLAS that has this handle.
double measure_host_rate(void* library, Type type);

}  // namespace kiln::offload
