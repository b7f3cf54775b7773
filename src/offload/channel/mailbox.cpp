#include "offload/channel/mailbox.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kiln::offload {

static_assert(std::is_trivially_copyable_v<Order> && std::is_trivially_copyable_v<Report>);

std::string Mailbox::format() { return KILN_VERSION "/" + std::to_string(sizeof(Mailbox)); }

void Mailbox::post(const Order& order) {
  order_ = order;
  pass_turn(Turn::helper);
}

void Mailbox::post(const Report& report) {
  report_ = report;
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
  if (const Turn seen = turn_; seen != own) syscall(SYS_futex, &turn_, FUTEX_WAIT, seen, limit);
  return turn_ == own;
}

}  // namespace kiln::offload
