// What the program and its helper say to each other. They take turns, and the helper speaks first.
#pragma once

#include <atomic>
#include <chrono>
#include <variant>

#include "blas/routines.hpp"
#include "offload/channel/packing.hpp"
#include "offload/channel/segment.hpp"

namespace kiln::offload {

/// A call. Its buffers are addresses in the program, which the helper only does arithmetic on.
struct Run {
  Arguments arguments;
  std::optional<Index> device_bytes;
};
/// The answers to Fetch and Deliver.
struct Proceed {};
struct Abandon {};
using Order = std::variant<Proceed, Abandon, Run>;

/// Part of an operand, and the place for its compact copy.
struct Parcel {
  Packing packing;
  SharedPlace place;
};

struct Ready {
  bool cpu;
  int compute_units;
  int vector_bytes;
};
struct Fetch {
  Parcel parcel;
};
struct Deliver {
  Parcel parcel;
  bool ends_piece;  // The parcels of one piece reach the program together or not at all.
};
struct Done {};
struct Failed {
  std::array<char, 1000> reason;
};
using Report = std::variant<Done, Ready, Fetch, Deliver, Failed>;

/// How often each process makes sure that the other is still there.
inline constexpr std::chrono::milliseconds watch_period{100};

/// The helper closes this file descriptor once it holds the mailbox.
inline constexpr int arrival_descriptor = 4;

/// Lies in a shared segment.
class Mailbox {
 public:
  /// Differs between a library and a helper from different releases.
  static std::string format();

  void post(const Order& order);
  void post(const Report& report);

  /// Empty if there is none within a watch_period.
  std::optional<Report> await_report();
  Order await_order();

 private:
  enum class Turn : std::uint32_t { helper, program };

  void pass_turn(Turn next);
  bool await_turn(Turn own, const timespec* limit);

  std::atomic<Turn> turn_ = Turn::helper;
  std::atomic<std::chrono::nanoseconds> time_before_sleep_{};
  Order order_;
  Report report_;
};

}  // namespace kiln::offload
