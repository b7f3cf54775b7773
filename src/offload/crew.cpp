#include "offload/crew.hpp"

#include <algorithm>
#include <system_error>

namespace kiln::offload {

Crew::~Crew() {
  const std::lock_guard lock(mutex_);
  dismissed_ = true;
  posted_.notify_all();
}

void Crew::hire() {
  const unsigned wanted = std::clamp(std::thread::hardware_concurrency(), 1U, 12U) - 1;
  try {
    while (threads_.size() < wanted) {
      threads_.emplace_back([this] {
        for (std::unique_lock lock(mutex_); !dismissed_; work(lock))
          posted_.wait(lock, [&] { return waiting_ > 0 || dismissed_; });
      });
    }
  } catch (const std::system_error&) {
    // The threads that exist do the job.
  }
}

void Crew::work(std::unique_lock<std::mutex>& lock) {
  while (waiting_ > 0) {
    const Index part = --waiting_;
    lock.unlock();
    (*job_)(part);
    lock.lock();
    if (--unfinished_ == 0) finished_.notify_one();
  }
}

void Crew::run(Index parts, const std::function<void(Index)>& job) {
  if (parts == 1) return job(0);
  hire();
  std::unique_lock lock(mutex_);
  job_ = &job;
  waiting_ = unfinished_ = parts;
  posted_.notify_all();
  work(lock);
  finished_.wait(lock, [&] { return unfinished_ == 0; });
}

}  // namespace kiln::offload
