// Every contestant runs in a process of its own, so that a crash or a hang costs one measurement.
#pragma once

#include <list>

#include "child.hpp"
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

enum class Duty : std::uint8_t {
  measure,
  build,  // Only compiles the call's kernels.
  keep,   // Measures, then puts them in the disk cache even where a call would not.
};

struct Task {
  std::string call{};  // A Request as text. With none, the worker only says whether its library loads.
  Effort effort{};
  Duty duty = Duty::measure;
  std::string tuning{};        // The text of a file to use in place of the user's.
  bool shipped_tuning = true;  // Whether the shipped rows follow that file's.
};

class Worker {
 public:
  /// Starts the process without waiting for it.
  explicit Worker(Post post);

  /// After a failure, which may have ruined the driver's state, the next task gets a new process.
  Measurement run(const Task& task, double timeout_seconds);

 private:
  Child& start();

  Post post_;
  std::optional<Child> process_;
};

/// Compiles kernels in several processes at once, which leaves them in the disk cache. One job does nothing,
/// as the worker that needs the kernels is as quick.
class Builders {
 public:
  Builders(const Post& post, int jobs);

  [[nodiscard]] std::size_t size() const { return std::max<std::size_t>(workers_.size(), 1); }
  /// A failure shows when the task is measured.
  void build(std::vector<Task> tasks, double timeout_seconds);

 private:
  std::list<Worker> workers_;
};

void build_ahead(const Post& post, std::span<const Request> requests, int jobs, double timeout_seconds);

/// The worker's side, which `kiln worker` runs.
void serve();

}  // namespace kiln
