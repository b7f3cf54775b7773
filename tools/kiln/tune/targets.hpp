// What the tuner searches for: one class of shapes at a time, by timing a call that falls in it.
#pragma once

#include "plan/tuning.hpp"
#include "request.hpp"

namespace kiln {

struct Target {
  Request request;
  ShapeClass shapes;
  Strategy usual;  // What runs without a row of the user's.
  std::vector<Strategy> candidates;
  /// Other calls of the class, odd-sized or misaligned, that a winner must also get right.
  std::vector<Request> siblings{};
};

/// A request with sizes gives a target for just its shapes. One without gives its routine's classes, and the
/// largest of every routine come first. `untuned` is what a winner must beat.
std::vector<Target> make_targets(cl_command_queue queue, const Device& device,
                                 const std::vector<Request>& requests,
                                 const std::shared_ptr<const Tuning>& untuned);

/// Why no call can use `row` on the queue's device. Empty if one can.
std::string objection_to_row(cl_command_queue queue, const Device& device, const TuningRow& row);

}  // namespace kiln
