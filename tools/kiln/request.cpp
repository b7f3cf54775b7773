#include "request.hpp"

#include <fmt/core.h>

#include "blas/call_text.hpp"
#include "blas/validate.hpp"
#include "check/pose.hpp"
#include "check/trial.hpp"
#include "runtime/executor.hpp"

namespace kiln {
namespace {

double stored_elements(const View& view) {
  const auto triangle = [](Index side) {
    return side > 0 ? static_cast<double>(side) * static_cast<double>(side + 1) / 2 : 0;
  };
  const auto corner = [&](Index side, Index depth) { return triangle(side) - triangle(side - depth); };
  return static_cast<double>(view.rows) * static_cast<double>(view.cols) -
         corner(view.cols - 1 - view.upper, view.rows) - corner(view.rows - 1 - view.lower, view.cols);
}

}  // namespace

std::string to_string(const Request& request) {
  std::string text = to_string(request.arguments);
  for (const Strategy& strategy : request.strategies) {
    text += &strategy == request.strategies.data() ? " --strategy '" : "; ";
    text += to_string(strategy) + (&strategy == &request.strategies.back() ? "'" : "");
  }
  if (request.math == Math::plain) text += " --math plain";
  if (request.as_gpu) text += " --as-gpu";
  return text;
}

Adjust adjustment(const Request& request) {
  if (request.strategies.empty() && !request.as_gpu && !request.tuning) return {};
  return [request](Device& device, Policy& policy) {
    if (request.as_gpu) pose_as_gpu(device);
    if (!request.strategies.empty()) policy.forced = request.strategies;
    if (request.tuning) policy.tuning = request.tuning.get();
  };
}

void require_room(const Arguments& arguments, const Device& device) {
  const RoutineInfo& routine = info(arguments.routine);
  for (std::size_t operand = 0; operand < routine.operand_count(); ++operand) {
    const Index most = device.max_buffer_bytes / bytes_of(stored_view(arguments, operand).type);
    if (const Index size = array_size(arguments, operand); size > most) {
      throw Error(Fault::buffer_size,
                  fmt::format("{} needs {} elements, but a buffer on the device holds at most {}",
                              routine.operands.at(operand).name, size, most));
    }
  }
}

PlannedRequest plan_request(cl_command_queue queue, const Request& request, bool list_candidates) {
  const QueueInfo info = inspect(queue);
  const std::shared_ptr<Workspace> workspace = Workspace::of(info.context, info.device);
  Device device = workspace->device();
  device.features &= ~workspace->failed;
  if (is_double(request.arguments.type) && !device.doubles)
    throw Error(Fault::unsupported, fmt::format("{} has no double precision", device.name));
  require_room(request.arguments, device);
  Policy policy = default_policy(*workspace, request.math);
  policy.record_decisions = true;
  policy.list_candidates = list_candidates;
  if (const Adjust adjust = adjustment(request)) adjust(device, policy);
  const Arguments arguments = with_placeholder_buffers(request.arguments);
  Plan plan = make_plan(check_shapes(to_call(arguments)), device, policy);
  return {std::move(device), arguments, std::move(plan)};
}

double bytes_moved(const Arguments& arguments) {
  const RoutineInfo& routine = info(arguments.routine);
  const bool overwrites =
      routine.takes(takes_beta) && routine.routine != Routine::rot && arguments.beta.is(0);
  double bytes = 0;
  for (std::size_t operand = 0; operand < routine.operand_count(); ++operand) {
    const View view = stored_view(arguments, operand);
    const int passes = routine.operands.at(operand).access == Access::update && !overwrites ? 2 : 1;
    bytes += stored_elements(view) * static_cast<double>(view.count) * bytes_of(view.type) * passes;
  }
  return bytes;
}

Work work_of(const Arguments& arguments) {
  const Call call = to_call(arguments);
  const auto& [a, b, c] = std::tie(call.operands[0], call.operands[1], call.operands[2]);
  const double per_product = (is_complex(a.type) ? 8.0 : 2.0) * static_cast<double>(arguments.batch);
  switch (call.operation) {
    case Operation::gemm: return {per_product * stored_elements(c) * static_cast<double>(a.cols), true};
    case Operation::rank2k: return {2 * per_product * stored_elements(c) * static_cast<double>(a.cols), true};
    case Operation::trmm:
    case Operation::trsm: return {per_product * stored_elements(a) * static_cast<double>(b.cols), true};
    default: return {bytes_moved(arguments), false};
  }
}

}  // namespace kiln
