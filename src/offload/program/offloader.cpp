#include "offload/program/offloader.hpp"

#include <pthread.h>
#include <unistd.h>

#include <utility>

#include "kiln/error.hpp"
#include "offload/program/loader.hpp"
#include "runtime/log.hpp"

namespace kiln::offload {
namespace {

/// How many times its estimate a call may keep the helper silent, on top of the timeout.
constexpr double slowest_over_estimate = 10;

std::atomic<Offloader*> current = nullptr;

// The parent's offloader is abandoned: its threads are gone, and one of them may have held its locks.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { current = nullptr; });

}  // namespace

Offloader& Offloader::of_this_process() {
  Offloader* known = current;
  if (known != nullptr) return *known;
  std::unique_ptr<Offloader> made(new Offloader);
  return current.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

Offloader::Offloader() : process_(getpid()) {
  try {
    settings_ = read_settings();
  } catch (const Error& error) {
    log_line(std::string("kiln: ") + error.what() + ". Nothing is offloaded.");
    settings_.mode = Mode::off;
  }
}

Judge& Offloader::judge_for(void* library) {
  const std::lock_guard lock(judges_mutex_);
  const auto host_rate = [library](Type type) { return measure_host_rate(library, type); };
  return judges_.try_emplace(library, host_rate).first->second;
}

std::unique_lock<std::timed_mutex> Offloader::take_turn() {
  if (process_ != getpid()) throw std::runtime_error("this process was forked without its fork handlers");
  std::unique_lock lock(turn_, std::defer_lock);
  std::chrono::milliseconds still{};
  for (unsigned pulse = helper_.pulse(); !turn_abandoned_;) {
    if (lock.try_lock_for(watch_period)) return lock;
    const unsigned before = std::exchange(pulse, helper_.pulse());
    still = pulse == before ? still + watch_period : std::chrono::milliseconds();
    if (still > settings_.timeout) turn_abandoned_ = true;
  }
  throw std::runtime_error("another thread never finished its call");
}

const Device* Offloader::device() {
  if (searched_) return device_;
  const std::unique_lock lock = take_turn();
  if (searched_) return device_;
  try {
    device_ = &helper_.start(own_folder() + "/" KILN_HELPER_PATH, settings_.timeout);
  } catch (const std::exception& error) {
    no_device_ = error.what();
    if (mode() == Mode::all || !variable("KILN_DEVICE").empty() || logs(LogLevel::details))
      log_line("kiln: nothing is offloaded: " + no_device_);
  }
  searched_ = true;
  return device_;
}

bool Offloader::pays(Judge& judge, const Work& work) {
  return work.flops > 0 && !helper_.is_lost() && judge.justifies_starting(work) && device() != nullptr &&
         judge.pays(work, *device_);
}

double Offloader::run(const Arguments& arguments, Porter& porter) {
  if (device() == nullptr) throw Error(Fault::unsupported, no_device_);
  const bool is_long = info(arguments.routine).level() == 3;
  const Seconds estimate(is_long ? estimated_seconds(Work(arguments), *device_) : 0);
  const Seconds patience = settings_.timeout + slowest_over_estimate * estimate;
  const std::unique_lock lock = take_turn();
  return seconds_for([&] { helper_.run({arguments, settings_.device_bytes}, porter, patience); });
}

}  // namespace kiln::offload
