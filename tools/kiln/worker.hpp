// Every contestant runs in a process of its own, so that a crash or a hang costs one measurement.
#pragma once

#include <sys/types.h>

#include "measure.hpp"

namespace kiln {

/// What a worker runs, and where.
struct Post {
  std::size_t device = 0;  // Its number in `kiln devices`.
  std::string device_name{};
  Peer peer{"kiln"};
};

/// The post of Kiln itself on the device that `wanted` selects, and that device.
std::pair<Post, Device> select_post(const std::string& wanted);

/// How long to time a call for, and how many processes should compile at once. A CPU's driver finishes
/// compiling only at the first launch, so there it gains little.
double usual_seconds(const Device& device);
int usual_jobs(const Device& device);

struct Task {
  std::string call{};  // A Request as text. With none, the worker only says whether its library loads.
  Effort effort{};
  bool build_only = false;
};

class Worker {
 public:
  /// Starts the process without waiting for it.
  explicit Worker(Post post);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  /// After a failure, which may have ruined the driver's state, the next task gets a new process.
  Measurement run(const Task& task, double timeout_seconds);

 private:
  void start();
  /// Returns how the process ended.
  std::string stop();

  Post post_;
  pid_t process_ = 0;
  int socket_ = -1;
};

/// Compiles the requests' kernels in `jobs` processes at once, which leaves them in the disk cache.
void build_in_parallel(const Post& post, std::span<const Request> requests, int jobs, double timeout_seconds);

/// The worker's side, which `kiln worker` runs.
void serve();

}  // namespace kiln
