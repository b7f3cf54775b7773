// Plans the maps over matrices: rank updates and copies.
#include "kernels/map.hpp"
#include "plan/level12.hpp"
#include "plan/level12/walks.hpp"

namespace kiln {
namespace {

constexpr Index cpu_tile_elements = Index{1} << 16;

/// `streamed` are the operands that are loaded by runs, the output first.
Strategy choose_tiles(Planner& planner, std::span<const View> streamed) {
  const View& target = streamed.front();
  const auto preferred = [&](bool panels) {
    if (panels) {
      const bool contiguous = std::all_of(streamed.begin(), streamed.end(),
                                          [](const View& view) { return view.row_stride == 1; });
      const int run = contiguous ? cpu_run(planner.device(), target.type, target.rows) : 1;
      constexpr int rows = tallest_panel;
      return panel_strategy(Family::map, rows, cpu_tile_elements / std::min<Index>(rows, target.rows), run);
    }
    const int item_rows = widest_run(target.type);
    // Tall tiles split the fewest cache lines between groups. Only a triangle's take several columns, since
    // each tile beyond it is a group that starts for nothing.
    const int lanes = power_of_two(ceil_div(target.rows, item_rows), 1, usual_group);
    return direct_strategy(Family::map, lanes, usual_group / lanes, aligned_run(streamed), item_rows,
                           is_banded(target) ? 2 : 1);
  };
  return choose_walk(planner, {{Family::map, target.type, target.rows, target.cols, 1, target.count},
                               aligned_run(streamed),
                               false,
                               preferred});
}

Strategy choose_transposition(Planner& planner, const View& target) {
  const auto preferred = [&](bool panels) {
    if (panels)
      return panel_strategy(
          Family::map, 256, 64,
          cpu_run(planner.device(), target.type, std::min({target.rows, target.cols, Index{8}})));
    // A tile has the same area whatever its shape.
    const int side = bytes_of(target.type) > 4 ? 32 : 64;
    const int narrow = power_of_two(std::min(target.rows, target.cols), 4, side);
    const int rows = target.rows < target.cols ? narrow : side * side / narrow;
    const int cols = side * side / rows;
    const int columns = std::min(cols, side * side / usual_group);
    const int item_rows = side * side / usual_group / columns;
    return direct_strategy(Family::map, rows / item_rows, cols / columns, 1, item_rows, columns);
  };
  const auto local_bytes = [&](const Walk& walk) {
    return GroupSums::local_bytes(target.type, walk.rows(), walk.cols());
  };
  // A depth of 2 tells this shape from a plain copy's.
  return choose_walk(planner, {{Family::map, target.type, target.rows, target.cols, 2, target.count},
                               1,
                               false,
                               preferred,
                               local_bytes});
}

void launch_tiles(Planner& planner, const KernelSpec& spec, const Strategy& strategy, std::vector<View> views,
                  const Scalar& alpha) {
  const Index down = ceil_div(views[0].rows, strategy.tile_m);
  const Index across = ceil_div(views[0].cols, strategy.tile_n);
  const Index groups = down * across * views[0].count;
  planner.launch(spec, groups, std::move(views), {alpha}, {down, across, strategy.tile_n});
}

}  // namespace

void plan_rank_update(Planner& planner, const Call& call) {
  if (is_empty(call.operands[2]) || call.alpha.is(0)) return;
  std::vector<View> views{call.operands[2], call.operands[0], call.operands[1]};
  const bool hermitian = views[0].outside == Outside::conjugate_mirror;
  views[0].outside = Outside::zero;
  if (lies_by_rows(views[0])) views = {views[0].transposed(), views[2], views[1]};

  const bool both = call.operation == Operation::rank2;
  const Planner::ScratchScope scope(planner);
  views[1] = contiguous_copy(planner, views[1], views[0]).value_or(views[1]);
  if (both) views[2] = contiguous_copy(planner, views[2], views[0]).value_or(views[2]);

  // Vectors come from the cache, so only the matrix decides the runs.
  const Strategy strategy = choose_tiles(planner, {views.data(), 1});
  const Walk walk = walk_of(strategy);
  const MatrixMapSpec spec{
      walk,
      call.operation,
      walked_form(views[0], walk),
      {walked_form(views[1], walk), both ? walked_form(views[2], walk) : strided_form(views[2])},
      source_of(call.alpha),
      both && hermitian};
  launch_tiles(planner, KernelSpec(spec), strategy, std::move(views), call.alpha);
}

void plan_matcopy(Planner& planner, const Call& call) {
  if (is_empty(call.operands[1])) return;
  std::vector<View> views{call.operands[1], call.operands[0]};
  if (lies_by_rows(views[0]) || views[0].rows == 1) views = {views[0].transposed(), views[1].transposed()};
  if (lies_by_rows(views[1])) {
    const Strategy strategy = choose_transposition(planner, views[0]);
    const TransposeSpec spec{walk_of(strategy), form_of(views[0]), form_of(views[1]), source_of(call.alpha)};
    return launch_tiles(planner, KernelSpec(spec), strategy, std::move(views), call.alpha);
  }
  const Strategy strategy = choose_tiles(planner, views);
  const Walk walk = walk_of(strategy);
  const MatrixMapSpec spec{walk,
                           call.operation,
                           walked_form(views[0], walk),
                           {walked_form(views[1], walk)},
                           source_of(call.alpha)};
  launch_tiles(planner, KernelSpec(spec), strategy, std::move(views), call.alpha);
}

}  // namespace kiln
