#include "plan/level12/walks.hpp"

#include <fmt/core.h>

#include <bit>

#include "plan/level12.hpp"

namespace kiln {
namespace {

constexpr int largest_tile = 4096;
constexpr int most_item_elements = 64;

std::uint16_t field(Index value) {
  return static_cast<std::uint16_t>(std::clamp<Index>(value, 1, largest_tile));
}

std::string objection(const Strategy& strategy, const WalkProblem& problem, const Device& device) {
  const bool panels = strategy.pipeline == Pipeline::panels;
  if (!panels && strategy.pipeline != Pipeline::direct) return "the pipeline must be direct or panels";
  if (strategy.multiply != Multiply::add || strategy.bf16x3 || strategy.stages != 1) {
    return "only matrix products take multiply=, stages= and bf16x3";
  }
  for (const unsigned size : {strategy.tile_m, strategy.item_m, strategy.item_n, strategy.vector}) {
    if (!std::has_single_bit(size)) return "the tile's rows, the item and the vector must be powers of two";
  }
  if (strategy.vector > 16 || strategy.item_m % strategy.vector != 0 ||
      strategy.tile_m % strategy.item_m != 0 || strategy.tile_n % strategy.item_n != 0) {
    return "a vector of at most 16 must divide the item, and the item the tile";
  }
  if (problem.is_vector && strategy.tile_n != 1) return "a vector has one column";
  if (panels) {
    return strategy.item_m == strategy.vector && strategy.item_n <= 8
               ? ""
               : "an item is one vector by at most 8 columns";
  }
  if (strategy.tile_k != 1 || !std::has_single_bit(strategy.tile_n))
    return "the tile must be two powers of two by 1";
  if (strategy.item_m * strategy.item_n > most_item_elements) return "the item is too large for registers";
  if (strategy.vector > problem.aligned_run) return "the operands are not aligned for that vector";
  const Index group = Index{strategy.tile_m} / strategy.item_m * (strategy.tile_n / strategy.item_n);
  if (group > device.max_group) return fmt::format("groups are limited to {} work-items", device.max_group);
  if (problem.local_bytes && problem.local_bytes(walk_of(strategy)) > device.local_bytes) {
    return "it needs too much local memory";
  }
  return {};
}

std::optional<Strategy> best(const WalkProblem& problem, const Device& device, const Strategy* like) {
  if (like != nullptr && like->pipeline != Pipeline::direct && like->pipeline != Pipeline::panels) return {};
  Strategy strategy = problem.preferred(like == nullptr ? device.cpu : like->pipeline == Pipeline::panels);
  while (!objection(strategy, problem, device).empty()) {
    if (strategy.tile_n > strategy.item_n) {
      strategy.tile_n /= 2;
    } else if (strategy.tile_m > strategy.item_m) {
      strategy.tile_m /= 2;
    } else {
      return like == nullptr ? std::optional(problem.preferred(true)) : std::nullopt;
    }
  }
  if (like != nullptr && like->split_k != 0) strategy.split_k = like->split_k;
  return strategy;
}

std::vector<Strategy> candidates(const WalkProblem& problem, const Device& device) {
  const Strategy own = problem.preferred(device.cpu);
  const Family family = problem.shape.family;
  std::vector<Strategy> all{own};
  const auto add = [&](Strategy strategy) {
    if (std::find(all.begin(), all.end(), strategy) == all.end()) all.push_back(strategy);
  };
  for (const int columns : {1, 2, 4, 8}) {
    if (device.cpu) {
      for (const int rows : {1024, 4096, 16384}) {
        for (const int run : {own.vector / 2, int{own.vector}}) {
          add(panel_strategy(family, rows, round_up<Index>(own.tile_n, columns), run, columns, own.tile_k));
        }
      }
      continue;
    }
    for (const int group : {128, 256, 512}) {
      for (const int lanes : {8, 32, 128, group}) {
        for (const int runs : {1, 2, 4, 8}) {
          if (lanes * runs * own.vector > largest_tile || runs * columns > 16) continue;
          add(direct_strategy(family, lanes, group / lanes, own.vector, runs * own.vector, columns));
        }
      }
    }
  }
  if (family == Family::map) return all;
  for (const int split : {1, 2, 4, 8, 16, 64, 256, 1024}) {
    Strategy strategy = own;
    strategy.split_k = field(split);
    add(strategy);
  }
  return all;
}

}  // namespace

Walk walk_of(const Strategy& strategy) {
  Walk walk{
      .run = strategy.vector, .runs = field(strategy.item_m / strategy.vector), .columns = strategy.item_n};
  if (strategy.pipeline == Pipeline::panels) {
    walk.panel_rows = strategy.tile_m;
  } else {
    walk.lanes = field(strategy.tile_m / strategy.item_m);
    walk.teams = field(strategy.tile_n / strategy.item_n);
  }
  return walk;
}

Walk roomy_walk(const Device& device, const Strategy& strategy) {
  constexpr int resident_items = 1024;  // 64 registers each.
  Walk walk = walk_of(strategy);
  if (device.has(feature_ptx) && walk.group_size() >= 128)
    walk.resident_groups = field(resident_items / walk.group_size());
  return walk;
}

Strategy direct_strategy(Family family, int lanes, int teams, int run, int item_rows, int columns) {
  return {.family = family,
          .pipeline = Pipeline::direct,
          .tile_m = field(lanes * item_rows),
          .tile_n = field(teams * columns),
          .tile_k = 1,
          .item_m = field(item_rows),
          .item_n = field(columns),
          .vector = field(run)};
}

Strategy panel_strategy(Family family, int rows, Index cols, int run, int columns, int steps) {
  return {.family = family,
          .pipeline = Pipeline::panels,
          .tile_m = static_cast<std::uint16_t>(std::clamp(rows, 1, tallest_panel)),
          .tile_n = field(cols),
          .tile_k = field(steps),
          .item_m = field(run),
          .item_n = field(columns),
          .vector = field(run)};
}

Strategy choose_walk(Planner& planner, const WalkProblem& problem) {
  const Device& device = planner.device();
  return planner.choose({problem.shape, [&](const Strategy* like) { return best(problem, device, like); },
                         [&](const Strategy& strategy) { return objection(strategy, problem, device); },
                         [&] { return candidates(problem, device); }});
}

int aligned_run(std::span<const View> views, bool is_vector) {
  const int run = widest_run(views.front().type);
  const bool aligned = std::all_of(views.begin(), views.end(), [&](const View& view) {
    const Form form = form_of(view, run);
    return form.contiguous == Contiguous::rows && form.aligned == run &&
           (is_vector || !form.general() || view.rows % run == 0);
  });
  return aligned ? run : 1;
}

int cpu_run(const Device& device, Type type, Index length) {
  const Index lanes = device.vector_bytes / bytes_of(arithmetic_type(real_type(type)));
  return static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(std::clamp<Index>(length, 1, lanes))));
}

Form walked_form(const View& view, const Walk& walk) {
  if (walk.panels() && walk.run == 1 && view.cols == 1) return strided_form(view);
  return form_of(view, walk.panels() ? 1 : walk.run);
}

Form strided_form(const View& view) {
  Form form = form_of(view);
  form.contiguous = Contiguous::neither;
  return form;
}

std::optional<View> contiguous_copy(Planner& planner, const View& vector, const View& matrix) {
  constexpr Index least_reads = 4;
  constexpr Index least_elements = Index{1} << 15;
  const Index reads = std::min({matrix.cols, std::max(matrix.lower, matrix.upper), least_elements});
  const bool pays = planner.device().cpu && vector.row_stride != 1 && reads >= least_reads &&
                    vector.rows >= least_elements / reads;
  const bool fits = vector.count == 1 && vector.rows <= planner.scratch_left() / 2 / bytes_of(vector.type);
  if (!pays || !fits || matrix.count != 1) return std::nullopt;
  const View copy = planner.scratch(vector.type, vector.rows);
  plan_vector_map(planner, {Operation::copy, {vector, copy}});
  return copy;
}

bool lies_by_rows(const View& matrix) {
  if (is_packed(matrix)) return matrix.row_growth != 0;
  const Contiguous contiguous = form_of(matrix).contiguous;
  if (contiguous != Contiguous::neither) return contiguous == Contiguous::cols;
  return matrix.cols > 1 && std::abs(matrix.col_stride) < std::abs(matrix.row_stride);
}

}  // namespace kiln
