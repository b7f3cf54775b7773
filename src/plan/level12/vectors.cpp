// Plans the maps and reductions over vectors.
#include "kernels/map.hpp"
#include "kernels/reduce.hpp"
#include "model/operation.hpp"
#include "plan/level12.hpp"
#include "plan/level12/walks.hpp"

namespace kiln {
namespace {

/// A CPU thread's part is long enough to hide the cost of handing it out.
constexpr int cpu_tile = 4096;
constexpr int cpu_steps = 16;
/// Below this, a reduction's second launch costs more than other threads save.
constexpr Index one_thread_bytes = Index{3} << 19;

/// If the first vector runs backwards through memory, reverses them all. That pairs the same elements.
void prefer_forwards(std::span<View> vectors) {
  if (vectors.front().row_stride >= 0) return;
  for (View& vector : vectors) {
    vector.offset = address(vector, vector.rows - 1, 0);
    vector.row_stride = -vector.row_stride;
  }
}

Strategy cpu_strategy(const Device& device, Family family, std::span<const View> vectors) {
  const bool contiguous =
      std::all_of(vectors.begin(), vectors.end(), [](const View& view) { return view.row_stride == 1; });
  // Strided vectors go by short runs too: single elements are slower, and make a sum less accurate.
  constexpr int gathered_run = 4;
  // A map has no second launch, so it can afford parts of equal cost: shorter for wide or strided elements.
  const int cost =
      family == Family::map ? std::max(bytes_of(vectors.front().type) / 4, contiguous ? 1 : 4) : 1;
  return panel_strategy(family, cpu_tile, 1,
                        contiguous ? cpu_run(device, vectors.front().type) : gathered_run, 1,
                        cpu_steps / cost);
}

/// The groups that share each item of a reduction.
Index reduction_parts(const Planner& planner, const Strategy& strategy, const Shape& shape,
                      bool two_vectors) {
  const Device& device = planner.device();
  const Index step = Index{strategy.tile_m} * strategy.tile_k;
  Index parts = strategy.split_k;
  if (parts == 0 && strategy.pipeline == Pipeline::panels) {
    const bool small = shape.k < one_thread_bytes / bytes_of(shape.type) / (two_vectors ? 2 : 1);
    parts = small && shape.batch == 1 ? 1 : std::min<Index>(shape.k / step, 4096);
  } else if (parts == 0) {
    // A second stage costs as much as a few steps. Long parts of misaligned vectors drift out of step.
    const Index waves =
        strategy.vector == 1
            ? std::clamp<Index>(shape.k / step / (32 * Index{device.compute_units}), 1, two_vectors ? 8 : 1)
            : 1;
    parts = shape.k <= 8 * step ? 1 : ceil_div(4 * waves * device.compute_units, shape.batch);
  }
  const Index affordable = planner.scratch_left() / (shape.batch * reduce_state_words * bytes_of(Type::i64));
  return std::max({Index{1}, std::min(parts, affordable), ceil_div(shape.k, longest_reduce_part)});
}

}  // namespace

void plan_vector_map(Planner& planner, const Call& call) {
  const Operation operation = call.operation;
  const bool blends = operation == Operation::axpby || operation == Operation::had;
  const Index n = call.operands[0].rows;
  if (n == 0 || (blends && call.alpha.is(0) && call.beta.is(1))) return;
  std::vector<View> views(call.operands.begin(), call.operands.begin() + info(operation).operand_count());
  const std::span<View> vectors(views.data(), operation == Operation::rotm ? 2 : views.size());
  prefer_forwards(vectors);

  WalkProblem problem{
      {Family::map, views[0].type, n, 1, 1, batch_count(call)}, aligned_run(vectors, true), true};
  const auto preferred = [&](bool panels) {
    if (panels) return cpu_strategy(planner.device(), Family::map, vectors);
    const int item_rows = std::max(widest_run(problem.shape.type), problem.aligned_run == 1 ? 2 : 1);
    return direct_strategy(Family::map, usual_group, 1, problem.aligned_run, item_rows);
  };
  problem.preferred = std::cref(preferred);
  const Strategy strategy = choose_walk(planner, problem);

  const bool many_loads = strategy.item_m >= 8 * strategy.vector;
  VectorMapSpec spec{.walk = many_loads ? roomy_walk(planner.device(), strategy) : walk_of(strategy),
                     .operation = operation,
                     .alpha = source_of(call.alpha),
                     .beta = source_of(call.beta),
                     .without_alpha = blends && call.alpha.is(0),
                     .without_beta = blends && call.beta.is(0)};
  for (std::size_t slot = 0; slot < views.size(); ++slot) {
    spec.forms.at(slot) =
        slot < vectors.size() ? walked_form(views[slot], spec.walk) : strided_form(views[slot]);
  }
  const Index length = Index{strategy.tile_m} * strategy.tile_k;
  const Index parts = ceil_div(n, length);
  planner.launch(KernelSpec(spec), parts * problem.shape.batch, std::move(views), {call.alpha, call.beta},
                 {parts, length});
}

void plan_rotation(Planner& planner, const Call& call) {
  std::vector<View> views(call.operands.begin(),
                          call.operands.begin() + info(call.operation).operand_count());
  RotationSpec spec{call.operation};
  std::transform(views.begin(), views.end(), spec.forms.begin(), strided_form);
  planner.launch(KernelSpec(spec), batch_count(call), std::move(views));
}

void plan_reduction(Planner& planner, const Call& call) {
  const std::size_t inputs = info(call.operation).operand_count() - 1;
  std::vector<View> views{call.operands[0], call.operands.at(inputs - 1), call.operands.at(inputs)};
  const std::span<View> vectors(views.data(), 2);
  const Index n = views[0].rows;
  if (n == 0) {
    // Nothing vouches for the buffer of an empty vector, so the kernel gets one that it will not read either.
    for (View& vector : vectors) vector = View::vector(vector.type, views[2].buffer, 0, 1, 0);
  }
  if (call.operation == Operation::dot) prefer_forwards(vectors);

  WalkProblem problem{
      {Family::reduce, views[0].type, 1, 1, n, batch_count(call)}, aligned_run(vectors, true), true};
  const auto preferred = [&](bool panels) {
    if (panels) return cpu_strategy(planner.device(), Family::reduce, vectors);
    const int item_rows = std::max(2 * widest_run(problem.shape.type), 4);
    return direct_strategy(Family::reduce, usual_group, 1, problem.aligned_run, item_rows);
  };
  problem.preferred = std::cref(preferred);
  problem.local_bytes = [](const Walk& walk) {
    return Index{walk.group_size()} * reduce_state_words * 8 + 64;
  };
  const Strategy strategy = choose_walk(planner, problem);

  const Index batch = problem.shape.batch;
  const Index length = round_up(
      ceil_div(std::max<Index>(n, 1), reduction_parts(planner, strategy, problem.shape, inputs == 2)),
      strategy.tile_m);
  const Index parts = std::max<Index>(1, ceil_div(n, length));
  ReduceSpec spec{.walk = roomy_walk(planner.device(), strategy),
                  .operation = call.operation,
                  .x = {},
                  .y = {},
                  .result = strided_form(views[2])};
  spec.x = walked_form(views[0], spec.walk);
  spec.y = walked_form(views[1], spec.walk);
  std::vector<Index> integers{parts, length, n == 0 ? 0 : call.index_base};
  if (parts == 1) return planner.launch(KernelSpec(spec), batch, std::move(views), {}, std::move(integers));

  const Planner::ScratchScope scope(planner);
  views.push_back(planner.scratch(Type::i64, parts * reduce_state_words, 1, batch));
  const bool fused = planner.device().has(feature_ptx);
  if (fused) views.push_back(planner.counters(batch));
  spec.stage = fused ? ReduceStage::fused : ReduceStage::partial;
  planner.launch(KernelSpec(spec), parts * batch, views, {}, integers);
  if (fused) return;
  const Form any{.type = spec.x.type};
  const ReduceSpec final{
      {.lanes = spec.walk.lanes}, call.operation, ReduceStage::final, any, any, spec.result};
  planner.launch(KernelSpec(final), batch, std::move(views), {}, std::move(integers));
}

}  // namespace kiln
