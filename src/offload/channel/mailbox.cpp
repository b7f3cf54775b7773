#include "offload/channel/mailbox.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

namespace kiln::offload {

static_assert(std::is_trivially_copyable_v<Order> && std::is_trivially_copyable_v<Report>);

namespace {

/// Waking from sleep for each tile would leave the bus idle. So a process stays awake for about as long as
/// the last parcel takes to copy, which on a busy machine wastes no more than that.
std::chrono::nanoseconds time_before_sleep(const Report& report) {
  static const bool has_spare_core = std::thread::hardware_concurrency() > most_copying_threads;
  if (!has_spare_core) return {};
  constexpr Index bytes_per_nanosecond = 10;
  const auto bytes = [](const auto& kind) -> Index {
    if constexpr (requires { kind.parcel; }) return kind.parcel.packing.bytes();
    return 0;
  };
  return std::chrono::nanoseconds(std::visit(bytes, report) / bytes_per_nanosecond);
}

}  // namespace

std::string Mailbox::format() { return KILN_VERSION "/" + std::to_string(sizeof(Mailbox)); }

void Mailbox::post(const Order& order) {
  order_ = order;
  pass_turn(Turn::helper);
}

void Mailbox::post(const Report& report) {
  report_ = report;
  time_before_sleep_ = time_before_sleep(report);
  pass_turn(Turn::program);
}

std::optional<Report> Mailbox::await_report() {
  constexpr timespec limit{.tv_sec = 0, .tv_nsec = std::chrono::nanoseconds(watch_period).count()};
  return await_turn(Turn::program, &limit) ? std::optional(report_) : std::nullopt;
}

Order Mailbox::await_order() {
  while (!await_turn(Turn::helper, nullptr)) {
  }
  return order_;
}

// std::atomic's own waiting does not reach across processes.
void Mailbox::pass_turn(Turn next) {
  turn_ = next;
  syscall(SYS_futex, &turn_, FUTEX_WAKE, 1);
}

bool Mailbox::await_turn(Turn own, const timespec* limit) {
  const auto bedtime = std::chrono::steady_clock::now() + time_before_sleep_.load();
  while (turn_ != own && std::chrono::steady_clock::now() < bedtime) {
  }
  if (const Turn seen = turn_; seen != own) syscall(SYS_futex, &turn_, FUTEX_WAIT, seen, limit);
  return turn_ == own;
}

}  // namespace kiln::offload
