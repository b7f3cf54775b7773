#include "offload/program/crew.hpp"

#include <pthread.h>

#include <algorithm>
#include <thread>

#include "offload/channel/packing.hpp"
#include "offload/program/thread_state.hpp"

namespace kiln::offload {
namespace {

/// A thread that stayed would keep alive a program whose own threads have all ended.
constexpr std::chrono::milliseconds longest_idle{250};
/// The default, which std::thread cannot change, would take much of a limited address space.
constexpr std::size_t stack_bytes = std::size_t{256} << 10;

}  // namespace

Crew::~Crew() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return threads_ == 0; });
}

void Crew::hire() {
  static const unsigned wanted =
      std::clamp(std::thread::hardware_concurrency(), 1U, most_copying_threads) - 1;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  const auto start = [](void* crew) -> void* {
    static_cast<Crew*>(crew)->work_until_idle();
    return nullptr;
  };
  // If the system refuses a thread, those that exist do the job.
  for (pthread_t thread{}; threads_ < wanted && pthread_create(&thread, &attributes, start, this) == 0;)
    ++threads_;
  pthread_attr_destroy(&attributes);
}

void Crew::work_until_idle() {
  std::unique_lock lock(mutex_);
  while (posted_.wait_for(lock, longest_idle, [&] { return waiting_ > 0; })) work(lock);
  --threads_;
  finished_.notify_one();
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
  const Uninterrupted uninterrupted;
  std::unique_lock lock(mutex_);
  hire();
  job_ = &job;
  waiting_ = unfinished_ = parts;
  posted_.notify_all();
  work(lock);
  finished_.wait(lock, [&] { return unfinished_ == 0; });
}

}  // namespace kiln::offload
