// Threads that share a copy. One core cannot feed a fast bus.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "kiln/types.hpp"

namespace kiln::offload {

/// Its threads take no signals, and leave when they have been idle for a moment.
class Crew {
 public:
  ~Crew();

  /// Calls `job` once with each number below `parts`, and returns when all are done. One caller at a time.
  void run(Index parts, const std::function<void(Index)>& job);

 private:
  void hire();
  void work_until_idle();
  void work(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const std::function<void(Index)>* job_ = nullptr;
  Index waiting_ = 0;
  Index unfinished_ = 0;
  unsigned threads_ = 0;
};

}  // namespace kiln::offload
