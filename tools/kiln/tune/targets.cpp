#include "tune/targets.hpp"

#include "check/trial.hpp"

namespace kiln {
namespace {

using Sizes = std::array<Index, 3>;  // m, n and k.

/// From here on, more work no longer changes which strategy is best.
Index large_extent(const Device& device, const Shape& shape) {
  if (shape.family == Family::matmul || shape.family == Family::trisolve) return device.cpu ? 512 : 2048;
  const bool vector = shape.family == Family::reduce || (shape.family == Family::map && shape.n == 1);
  return vector ? Index{1} << 21 : 2048;
}

/// Classes are 1, then a factor of four around each power of four, then everything large.
SizeRange class_of(Index extent, Index large) {
  if (extent == 1) return {1, 1};
  if (extent >= large) return {large};
  Index low = 2;
  while (4 * low <= extent) low *= 4;
  return {low, 4 * low - 1};
}

ShapeClass class_of(const Device& device, const Shape& shape, bool exact) {
  ShapeClass shapes{shape.family, shape.type};
  const std::array extents{shape.m, shape.n, shape.k, shape.batch};
  for (std::size_t size = 0; size < extents.size(); ++size) {
    const Index extent = extents.at(size);
    shapes.sizes.at(size) = exact ? SizeRange{extent, extent} : class_of(extent, large_extent(device, shape));
  }
  return shapes;
}

std::vector<Sizes> standard_sizes(const Device& device, int level) {
  if (level == 1) return {{0, 1 << 24, 0}, {0, 1 << 18, 0}};
  const Index large = (device.cpu ? 1024 : 4096) * (level == 2 ? 4 : 1);
  if (level == 2) return {{large, large, 0}, {1024, 1024, 0}, {64 * large, 64, 0}, {64, 64 * large, 0}};
  return {{large, large, large}, {1024, 1024, 1024}, {256, 256, 256},     {large, 64, large},
          {64, large, large},    {large, large, 64}, {64, 64, 16 * large}};
}

/// A band keeps its width.
Request resized(Request request, const Sizes& sizes) {
  Arguments& arguments = request.arguments;
  const RoutineInfo& routine = info(arguments.routine);
  arguments.m = sizes[0];
  arguments.n = routine.takes(takes_m) || routine.level() == 1 ? sizes[1] : std::min(sizes[0], sizes[1]);
  if (routine.level() == 3) arguments.k = sizes[2];
  arguments.operands = {};
  arguments = packed_tightly(arguments);
  return request;
}

/// A standard size lies in the middle of its class, and these lie near its two ends.
std::vector<Request> siblings_of(const Request& request, bool exact, Index large) {
  const Arguments& arguments = request.arguments;
  if (exact) {
    Request shifted = request;
    for (Placement& at : shifted.arguments.operands) ++at.offset;
    return {shifted};
  }
  const auto scaled = [&](Transposition Arguments::* flag, auto scale) {
    Request other = request;
    if (arguments.routine == Routine::gemm) other.arguments.*flag = Transposition::transpose;
    return resized(other, {scale(arguments.m), scale(arguments.n), scale(arguments.k)});
  };
  return {
      scaled(&Arguments::trans_a, [](Index size) { return size / 2 + 1; }),
      scaled(&Arguments::trans_b, [&](Index size) { return size >= large ? size * 3 / 2 : size * 31 / 16; })};
}

double volume(const Shape& shape) {
  return static_cast<double>(shape.m) * static_cast<double>(shape.n) *
         static_cast<double>(shape.k * shape.batch);
}

/// A target for the largest problem of each family in the request's plan.
void add_targets(std::vector<Target>& targets, cl_command_queue queue, const Device& device,
                 const Request& request, bool exact) {
  const Plan plan = plan_request(queue, request, true).plan;
  std::array<const Decision*, family_names.size()> largest{};
  for (const Decision& decision : plan.decisions) {
    const Decision*& held = largest.at(static_cast<std::size_t>(decision.shape.family));
    if (held == nullptr || volume(decision.shape) > volume(held->shape)) held = &decision;
  }
  for (const Decision* decision : largest) {
    // The products inside a solve have classes that gemm tunes better.
    if (decision == nullptr || (!exact && decision->shape.family != plan.decisions.front().shape.family))
      continue;
    const ShapeClass shapes = class_of(device, decision->shape, exact);
    if (std::any_of(targets.begin(), targets.end(),
                    [&](const Target& known) { return known.shapes == shapes; }))
      continue;
    targets.push_back({request, shapes, decision->chosen, decision->candidates,
                       siblings_of(request, exact, large_extent(device, decision->shape))});
    std::erase(targets.back().candidates, decision->chosen);
  }
}

/// Calls of which some have about the shape m x n x k, whatever the family.
std::vector<Arguments> calls_near(Type type, Index m, Index n, Index k) {
  const auto either = [&](Routine real, Routine complex) { return is_complex(type) ? complex : real; };
  constexpr Transposition transpose = Transposition::transpose;
  return {{.routine = Routine::gemm, .m = m, .n = n, .k = k},
          {.routine = Routine::trsm, .m = m, .n = n},
          {.routine = Routine::axpy, .n = m},
          {.routine = either(Routine::dot, Routine::dotc), .n = k},
          {.routine = either(Routine::ger, Routine::gerc), .m = m, .n = n},
          {.routine = Routine::omatcopy, .trans_a = transpose, .m = n, .n = m},
          {.routine = Routine::gemv, .m = m, .n = k},
          {.routine = Routine::gemv, .trans_a = transpose, .m = k, .n = n},
          {.routine = either(Routine::symv, Routine::hemv), .n = m},
          {.routine = either(Routine::sbmv, Routine::hbmv), .n = m, .k = k / 2},
          {.routine = Routine::tbsv, .n = m, .k = n - 1},
          {.routine = Routine::trsv, .n = m}};
}

}  // namespace

std::vector<Target> make_targets(cl_command_queue queue, const Device& device,
                                 const std::vector<Request>& requests,
                                 const std::shared_ptr<const Tuning>& untuned) {
  std::vector<Target> targets;
  for (std::size_t rank = 0; rank < standard_sizes(device, 3).size(); ++rank) {
    for (Request request : requests) {
      request.tuning = untuned;
      const std::vector<Sizes> sizes = standard_sizes(device, info(request.arguments.routine).level());
      if (rank >= (request.sized ? 1 : sizes.size())) continue;
      add_targets(targets, queue, device, request.sized ? request : resized(request, sizes[rank]),
                  request.sized);
    }
  }
  return targets;
}

std::string objection_to_row(cl_command_queue queue, const Device& device, const TuningRow& row) {
  auto tuning = std::make_shared<Tuning>(device);
  tuning->add({row});
  const auto typical = [&](std::size_t size, Index usual) {
    return std::clamp(usual, row.shapes.sizes.at(size).low, row.shapes.sizes.at(size).high);
  };
  std::string objection;
  for (Arguments arguments :
       calls_near(row.shapes.type, typical(0, 1024), typical(1, 1024), typical(2, 1024))) {
    arguments.type = row.shapes.type;
    arguments.batch = typical(3, 1);
    if (!info(arguments.routine).takes(arguments.type)) continue;
    try {
      for (const Decision& decision :
           plan_request(queue, {.arguments = packed_tightly(arguments), .tuning = tuning}).plan.decisions) {
        if (decision.tuned) return {};
        if (objection.empty() && row.shapes.holds(decision.shape)) objection = decision.refusal;
      }
    } catch (const Error& error) {
      if (error.fault() == Fault::unsupported) return error.what();
    }
  }
  return objection.empty() ? "no call that fits on the device has a shape of this class" : objection;
}

}  // namespace kiln
