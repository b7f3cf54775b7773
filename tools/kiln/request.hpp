// A call as the command takes it: BLAS arguments without buffers, and how Kiln is to plan them.
#pragma once

#include "blas/routines.hpp"
#include "blas/submit.hpp"

namespace kiln {

struct Request {
  Arguments arguments;
  std::vector<Strategy> strategies{};
  Math math = Math::automatic;
  bool as_gpu = false;
  // The rest is no part of a request's text.
  bool sized = true;                       // False if its sizes are the defaults.
  std::shared_ptr<const Tuning> tuning{};  // In place of the user's and the shipped rows.
  std::string sequence{};                  // The algorithm of the suite that makes this call.
};

/// One line, which parse_requests reads back.
std::string to_string(const Request& request);

/// Empty if the request changes nothing in the planner.
Adjust adjustment(const Request& request);

/// Throws if an operand is too large for the device's buffers.
void require_room(const Arguments& arguments, const Device& device);

/// What the request would run on the queue's device, and that device as the planner saw it.
struct PlannedRequest {
  Device device;
  Arguments arguments;  // Its buffers only tell the operands apart.
  Plan plan;
};
PlannedRequest plan_request(cl_command_queue queue, const Request& request, bool list_candidates = false);

/// The bytes of stored elements that a call must read or write.
double bytes_moved(const Arguments& arguments);

/// The arithmetic of a matrix product or solve, or else the bytes that a call moves.
struct Work {
  double amount = 0;
  bool flops = false;
};
Work work_of(const Arguments& arguments);

}  // namespace kiln
