#include "plan/level3/trisolve_choice.hpp"

#include <bit>

#include "plan/level3/route.hpp"

namespace kiln {
namespace {

std::string tensor_objection(const Planner& planner, const TrisolveSpec& spec) {
  const Strategy& s = spec.strategy;
  if (!planner.device().has(feature_mma_f64) || is_16_bit(spec.b.type))
    return "the device has no such tensor cores";
  if (spec.a.banded) return "tensor cores would multiply the zeros beyond a band";
  if (!is_double(spec.b.type) && planner.policy().math == Math::plain) return "plain arithmetic is required";
  return s.pipeline != Pipeline::staged || std::min(s.item_m, s.item_n) < 16
             ? "on tensor cores a solve is staged, with items of at least 16x16"
             : "";
}

std::string objection(const Planner& planner, const TrisolveSpec& spec) {
  const Device& device = planner.device();
  const Strategy& s = spec.strategy;
  const Type type = arithmetic_type(spec.b.type);
  const bool tensor = s.multiply == Multiply::tensor;
  if ((s.multiply != Multiply::add && !tensor) || s.bf16x3 || s.stages != 1 || s.split_k != 0)
    return "a solve takes only tile, item, vector and multiply=tensor";
  if (std::string reason = tensor ? tensor_objection(planner, spec) : ""; !reason.empty()) return reason;
  for (const std::uint16_t size : {s.tile_m, s.tile_n, s.tile_k, s.item_m, s.item_n, s.vector}) {
    if (!std::has_single_bit(size) || size > 512) return "the sizes must be powers of two, up to 512";
  }
  if (s.item_m > s.tile_m || s.item_n > s.tile_n || s.item_m > (tensor ? 32 : 16))
    return "the item must divide the tile, and have at most 16 rows, or 32 on tensor cores";
  if (spec.local_bytes() > (tensor ? device.large_local_bytes : device.local_bytes))
    return "the tiles do not fit in local memory";
  if (s.pipeline == Pipeline::panels) {
    const bool fits =
        s.vector <= std::min<int>({16, s.item_n, s.tile_m}) && s.item_m * s.item_n / s.vector <= 32;
    return fits ? "" : "the vector must divide the item's columns, and the item fit in registers";
  }
  if (spec.multiplies) return "only panels multiply in place";
  if (s.pipeline != Pipeline::staged || s.vector != 1)
    return "a solve is staged with vector=1, or uses panels";
  if (s.tile_k < s.item_m || s.tile_k > s.tile_m || s.tile_m < widest_run(type))
    return "the step must lie between the item's rows and the tile's";
  if (spec.group_size() > device.max_group) return "the group is larger than the device allows";
  if (spec.group_size() < std::max(s.tile_k, s.tile_n))
    return "the group needs a work-item for each column, and for each row of a step";
  const int fetched = s.tile_m * s.tile_k / spec.group_size();
  const int held = s.item_m * s.item_n / spec.worker_size() * bytes_of(sum_type(s, type));
  const int registers = ((fetched + s.tile_k) * bytes_of(type) + held) / 4 + 48;
  const bool fits = fetched >= 1 && (tensor || s.item_n <= 4) && s.tile_k <= 32 &&
                    registers * std::max(spec.group_size(), 256) <= 65536;
  return fits ? "" : "the work-items' shares do not fit in registers";
}

Strategy on_tensor_cores(std::array<int, 3> tile, std::array<int, 2> item) {
  Strategy strategy = sized_strategy(Family::trisolve, Pipeline::staged, tile, item);
  strategy.multiply = Multiply::tensor;
  return strategy;
}

/// From the most preferred to the least demanding.
std::vector<Strategy> defaults(const Device& device, Pipeline pipeline, const View& b) {
  const Type type = arithmetic_type(b.type);
  std::vector<Strategy> list;
  if (pipeline == Pipeline::panels) {
    const int vector = device.vector_bytes / bytes_of(real_type(type));
    const int cols = b.cols > vector && !is_complex(type) ? 2 * vector : vector;
    for (int rows = 128; rows >= 16; rows /= 2)
      list.push_back(sized_strategy(Family::trisolve, pipeline, {rows, cols, 1},
                                    {device.vector_registers / 4, cols}, vector));
    return list;
  }
  // Narrow groups finish sooner, as long as there is a compute unit for each.
  const int cols = std::min(power_of_two(b.cols, 8, 32),
                            power_of_two(ceil_div(b.cols * b.count, device.compute_units), 8, 32));
  // Tensor cores make the subtractions quick. Floats gain from that only in wide groups.
  if (b.rows > 64 && b.cols >= 16 && (is_double(type) || cols == 32)) {
    const int rows = b.rows <= 128 || is_complex(type) ? 128 : 256;
    list.push_back(cols == 32 ? on_tensor_cores({rows, 32, 16}, {16, type == Type::c32 ? 16 : 32})
                              : on_tensor_cores({rows, 16, rows / 8}, {rows / 8, 16}));
  }
  for (int rows = power_of_two(b.rows, 8, is_double(type) ? 128 : 256); rows >= 8; rows /= 2) {
    // Up to 256 work-items. With only one strip, all but those that solve it are idle, so there are fewer.
    const int elements = std::max(rows * cols / 256, rows > 32 ? 4 : 8);
    const int item_cols = elements >= 16 && type != Type::f64 ? 4 : elements >= 8 ? 2 : 1;
    for (int step = std::min(rows, is_complex(type) ? 16 : 32); step >= 8; step /= 2) {
      list.push_back(
          sized_strategy(Family::trisolve, pipeline, {rows, cols, step}, {elements / item_cols, item_cols}));
    }
  }
  list.push_back(sized_strategy(Family::trisolve, Pipeline::panels, {16, 1, 1}, {4, 1}));
  return list;
}

std::vector<Strategy> candidates(const Device& device, const View& b) {
  std::vector<Strategy> list;
  const int vector = device.vector_bytes / bytes_of(real_type(arithmetic_type(b.type)));
  for (const int rows : {16, 32, 64, 128, 256}) {
    for (const int item_rows : {4, 8}) {
      for (const int item_cols : {1, 2, 4}) {
        if (device.cpu)
          list.push_back(sized_strategy(Family::trisolve, Pipeline::panels, {rows, item_cols * vector, 1},
                                        {item_rows, item_cols * vector}, vector));
        for (int cols = 8; !device.cpu && cols <= 64; cols *= 2) {
          for (const int step : {8, 16, 32})
            list.push_back(sized_strategy(Family::trisolve, Pipeline::staged, {rows, cols, step},
                                          {item_rows, item_cols}));
        }
      }
    }
    for (const int cols : {16, 32}) {
      for (const int step : {16, 32}) {
        for (const int item_rows : {16, 32})
          list.push_back(on_tensor_cores({rows, cols, step}, {item_rows, cols}));
      }
    }
  }
  return list;
}

}  // namespace

TrisolveSpec choose_trisolve(Planner& planner, const View& a, const View& b, bool multiplies) {
  const Device& device = planner.device();
  // Upper triangles are cut from the far end, so runs of b stay aligned only if its rows are a multiple of
  // them.
  const int run = !device.cpu && b.rows % widest_run(b.type) == 0 ? widest_run(b.type) : 1;
  TrisolveSpec spec{{}, form_of(a), form_of(b, run), multiplies, has_narrow_f64(device)};
  // The kernels read only on and below the diagonal, so a whole triangle needs no further test.
  spec.a.banded = std::max(a.lower, a.upper) < a.rows - 1;
  const auto objection_to = [&](const Strategy& strategy) {
    return objection(planner, {strategy, spec.a, spec.b, multiplies});
  };
  const auto best = [&](const Strategy* like) -> std::optional<Strategy> {
    const Pipeline pipeline = like != nullptr ? like->pipeline
                              : device.cpu    ? Pipeline::panels
                                              : Pipeline::staged;
    for (const Strategy& strategy : defaults(device, pipeline, b)) {
      if (objection_to(strategy).empty()) return strategy;
    }
    return std::nullopt;
  };
  spec.strategy =
      planner.choose({{Family::trisolve, b.type, b.rows, b.cols, b.rows, b.count}, best, objection_to, [&] {
                        return candidates(device, b);
                      }});
  return spec;
}

}  // namespace kiln
