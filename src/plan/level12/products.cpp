// Plans matrix-vector products.
#include "plan/level12/products.hpp"

#include "kernels/matvec.hpp"
#include "plan/level12.hpp"
#include "plan/level12/walks.hpp"

namespace kiln {
namespace {

/// Below this size, a second launch costs a GPU more than a tenth of the time.
constexpr Index one_launch_bytes = Index{1} << 27;

/// The least work that is worth waking another CPU thread for.
constexpr Index cpu_thread_bytes = Index{1} << 19;

/// A product as its kernel sees it.
struct Problem {
  MatvecKind kind = MatvecKind::by_rows;
  View a;
  View x;
  Index outputs = 0;
  Index terms = 0;  // The most that one output has.
  Index batch = 1;

  [[nodiscard]] bool mirrored() const { return is_mirrored(kind); }
  [[nodiscard]] bool is_band() const { return terms < std::max(a.rows, a.cols) && is_banded(a); }
  [[nodiscard]] Index bytes() const { return outputs * terms * batch * bytes_of(a.type); }
};

Index diagonals(const View& a) { return std::min(a.lower, a.rows - 1) + std::min(a.upper, a.cols - 1) + 1; }

/// Each output walks its own row of `a`, whatever the strides and the structure.
Problem as_dot_products(const View& a, const View& x, Index batch) {
  const Index width = a.outside == Outside::zero ? diagonals(a) : 2 * diagonals(a) - 1;
  return {MatvecKind::by_columns, a.transposed(), x, a.rows, std::clamp<Index>(width, 1, a.cols), batch};
}

Problem problem_of(const Device& device, View a, const View& x, Index batch) {
  const bool hermitian = a.outside == Outside::conjugate_mirror;
  const bool mirrored = a.outside != Outside::zero && is_banded(a);
  // A mirrored matrix is its own transpose, up to conjugation.
  if (mirrored && lies_by_rows(a)) a = mirror_image(a, hermitian);
  const bool narrow = is_banded(a) && diagonals(a) <= (device.cpu ? 8 : 40);
  // One launch that reads a small triangle twice beats two launches.
  const bool small = !device.cpu && a.rows * batch <= 1024;
  if (mirrored && (narrow || small)) return as_dot_products(mirror_image(a, hermitian), x, batch);
  if (narrow || lies_by_rows(a)) return as_dot_products(a, x, batch);
  Problem problem{MatvecKind::by_rows, a, x, a.rows, std::clamp<Index>(diagonals(a), 1, a.cols), batch};
  if (mirrored) problem.kind = hermitian ? MatvecKind::hermitian : MatvecKind::symmetric;
  problem.a.outside = Outside::zero;
  return problem;
}

Strategy cpu_strategy(const Device& device, const Problem& problem) {
  const View& a = problem.a;
  const bool by_columns = problem.kind == MatvecKind::by_columns;
  // In a band each column's sums start one element later, and wide vectors of them would all straddle cache
  // lines.
  const Index band_run = std::min<Index>(diagonals(a) / 2, cpu_run(device, a.type) / (by_columns ? 1 : 2));
  const Index length = problem.is_band() && problem.terms < 1024 ? band_run : a.rows;
  const int run = a.row_stride == 1 ? cpu_run(device, a.type, std::min(length, a.rows)) : 1;
  int columns = is_complex(a.type) ? 4 : 8;
  if (problem.is_band() && problem.terms < 1024) columns = 1;
  const Index cols = round_up(ceil_div(Index{1} << 16, problem.terms), columns);
  // Whole columns stream fastest, as long as the sums of a panel's rows and its part of x stay in the cache.
  return panel_strategy(Family::matvec, 65536 / bytes_of(arithmetic_type(a.type)),
                        by_columns ? cols : columns, run, columns);
}

Strategy gpu_by_rows(const Device& device, const Problem& problem, int run) {
  const View& a = problem.a;
  int item_rows = std::max(run, 4);
  int columns = bytes_of(a.type) > 8 || (is_complex(a.type) && !is_banded(a)) ? 2 : 4;
  if (problem.is_band() && problem.terms < 512) {
    // The corners of a tile that lie outside the band grow with its height.
    return direct_strategy(Family::matvec, 32, power_of_two(problem.terms / 32, 2, 8), 1, 1, 8);
  }
  int lanes = 32;
  int group = usual_group;
  const int line = 8 * widest_run(a.type);
  const Index short_tiles = ceil_div(a.rows, line) * problem.batch;
  const bool on_lines =
      run == widest_run(a.type) && a.col_stride % (line / 2) == 0 && a.offset % (line / 2) == 0;
  const Index units = device.compute_units;
  int most_lanes = usual_group;
  const bool mid_sized = on_lines ? short_tiles <= 4 * units && problem.bytes() <= 4 * one_launch_bytes
                                  : short_tiles <= 2 * units && problem.bytes() <= one_launch_bytes * 3 / 2;
  if (!is_banded(a) && a.rows >= lanes * item_rows && mid_sized) {
    // Tiles one cache line high give enough groups without a second launch. Misaligned ones waste less by
    // being two lines high, where there are enough of them.
    const int lines = !on_lines && short_tiles > units ? 2 : 1;
    item_rows = std::max(run, widest_run(a.type) / 2);
    most_lanes = lanes = lines * line / item_rows;
    columns = 8;
    if (short_tiles <= lines * units) group = std::min(64 * lanes, 1024);
  }
  columns = power_of_two(problem.terms, 1, columns);
  lanes = power_of_two(ceil_div(a.rows, item_rows), 1, lanes);
  // A team takes several steps, unless the group would then be less than a warp.
  const int most_teams = group / lanes;
  const int least_teams = power_of_two(std::min<Index>(problem.terms / columns, 128 / a.rows), 1, most_teams);
  const int teams = power_of_two(ceil_div(problem.terms, 4 * columns), least_teams, most_teams);
  lanes = power_of_two(ceil_div(a.rows, item_rows), 1, std::min(group / teams, most_lanes));
  return direct_strategy(Family::matvec, lanes, teams, run, item_rows, columns);
}

Strategy gpu_by_columns(const Device& device, const Problem& problem, int run) {
  const View& a = problem.a;
  if (problem.is_band() || a.outside != Outside::zero) {
    const int lanes = power_of_two(problem.terms / 8, 1, 32);
    return direct_strategy(Family::matvec, lanes, usual_group / lanes, 1, 4, 1);
  }
  const int widest = widest_run(a.type);
  if (a.rows >= 256 * widest) {
    const Index cols = a.cols * problem.batch;
    if (cols < 3 * Index{device.compute_units}) {
      // The few columns share each load of x.
      if (a.cols % 16 == 0 && run == widest)
        return direct_strategy(Family::matvec, 32, 8, run, 2 * widest, 2);
      const int columns = power_of_two(a.cols, 1, 4);
      return direct_strategy(Family::matvec,
                             widest * usual_group <= 1024 && a.rows >= 4096 ? usual_group : 128, 1, run,
                             widest * (4 / columns), columns);
    }
    // A group takes as many columns as still leave enough groups, each in long pieces. Long misaligned
    // columns do better split into parts than spread over more lanes.
    const bool splits = run < widest && a.rows >= 16384;
    const int teams = splits ? 4 : power_of_two(cols / (6 * Index{device.compute_units}), 1, 4);
    const int lanes = power_of_two(a.rows / (16 * widest), 32,
                                   teams == 4                  ? 32
                                   : teams == 1 && widest <= 4 ? 256
                                                               : 128);
    return direct_strategy(Family::matvec, lanes, teams, run, 4 * widest, 1);
  }
  const int item_rows = power_of_two(a.rows, run, widest);
  const int columns = power_of_two(a.cols, 1, 4);
  const int lanes = power_of_two(ceil_div(a.rows, item_rows), 1,
                                 a.rows <= 16 ? 4 : power_of_two(a.rows / (2 * item_rows), 1, 32));
  const int teams = power_of_two(ceil_div(a.cols, columns), 1, usual_group / lanes);
  return direct_strategy(Family::matvec, lanes, teams, run, item_rows, columns);
}

Strategy choose(Planner& planner, const Problem& problem) {
  const View& a = problem.a;
  const bool by_columns = problem.kind == MatvecKind::by_columns;
  // The shape's ones tell the three kinds of product apart.
  const Shape shape{Family::matvec,
                    a.type,
                    by_columns ? 1 : problem.outputs,
                    problem.kind == MatvecKind::by_rows ? 1 : problem.outputs,
                    problem.terms,
                    problem.batch};
  const int run = aligned_run({&a, 1});
  const auto preferred = [&](bool panels) {
    if (panels) return cpu_strategy(planner.device(), problem);
    return (by_columns ? gpu_by_columns : gpu_by_rows)(planner.device(), problem, run);
  };
  return choose_walk(planner, {shape, run, false, std::cref(preferred),
                               [&](const Walk& walk) { return local_bytes(walk, problem.kind, a.type); }});
}

Index outputs_in_block(const Device& device, const Problem& problem, const Strategy& strategy) {
  if (problem.kind == MatvecKind::by_columns) return strategy.tile_n;
  if (strategy.pipeline != Pipeline::panels) return strategy.tile_m;
  // Panels are equally high, and shared evenly among the threads if that leaves them a page of each column.
  Index blocks = ceil_div(problem.outputs, strategy.tile_m);
  const Index even = round_up(blocks, device.compute_units);
  if (!is_banded(problem.a) && problem.bytes() >= cpu_thread_bytes * 2 &&
      problem.outputs / even * bytes_of(problem.a.type) >= 4096)
    blocks = even;
  return round_up(ceil_div(problem.outputs, blocks), strategy.vector);
}

/// Into how many parts each of `blocks` blocks of outputs splits its terms.
Index wanted_parts(const Device& device, const Problem& problem, const Strategy& strategy, Index blocks,
                   bool sums_anyway) {
  const Index step = problem.kind == MatvecKind::by_columns ? strategy.tile_m : strategy.tile_n;
  const Index groups = blocks * problem.batch;
  const Index units = device.compute_units;
  if (strategy.split_k != 0) return std::min<Index>(strategy.split_k, problem.terms);
  if (strategy.pipeline == Pipeline::panels) {
    // With few blocks, or unequal ones, each thread takes one part of them all.
    const bool unequal = is_banded(problem.a) && !problem.is_band() && problem.kind != MatvecKind::by_columns;
    if ((groups >= 8 * units || groups % units == 0) && (!unequal || problem.batch > 1)) return 1;
    return std::clamp<Index>(std::min(units, problem.bytes() / cpu_thread_bytes), 1, problem.terms);
  }
  const Index steps = ceil_div(problem.terms, step);
  const bool short_tiles =
      problem.kind == MatvecKind::by_rows && strategy.item_n == 8 && !is_banded(problem.a);
  Index enough = problem.kind == MatvecKind::by_rows ? 6 * units : 3 * units;
  if (short_tiles) enough = problem.bytes() <= one_launch_bytes ? units / 2 : units * 2 / 3;
  const bool small = steps <= 8 || (steps <= 32 && problem.bytes() < one_launch_bytes / 8);
  if (!sums_anyway && (groups >= enough || small)) return 1;
  // One wave of groups; or many, so that the last matters little. Each part costs the second launch a term.
  const Index one_wave = std::min(4 * units / groups, ceil_div(steps, 2));
  const Index many_waves = std::min(32 * units / groups, steps / 4);
  return std::max<Index>(1,
                         many_waves <= 2 * units && many_waves * groups >= 7 * units ? many_waves : one_wave);
}

MatvecOutput output_of(const View& y, const Scalar& alpha, const Scalar& beta) {
  return {strided_form(y), source_of(alpha), source_of(beta)};
}

void launch_sum(Planner& planner, const Problem& problem, const Call& call, const View& parts,
                const View& column_sums, Index block_rows) {
  const Device& device = planner.device();
  const Index terms = parts.cols + (problem.mirrored() ? problem.terms / block_rows : 0);
  const int group =
      static_cast<int>(std::min<Index>({usual_group, device.max_group, device.local_bytes / 64}));
  Walk walk{.panel_rows = 4096};
  if (!device.cpu && group >= 8) {
    const int size = power_of_two(group / 2 + 1, 8, usual_group);
    const int teams = power_of_two(
        terms / 4, 1, size / power_of_two(problem.outputs / device.compute_units, 4, std::min(size, 32)));
    walk = {static_cast<std::uint16_t>(size / teams), static_cast<std::uint16_t>(teams)};
  }
  const View& y = call.operands[2];
  const Index blocks = ceil_div(y.rows, walk.rows());
  planner.launch(KernelSpec(MatvecSumSpec{walk, problem.mirrored(), output_of(y, call.alpha, call.beta)}),
                 blocks * problem.batch, {problem.a, parts, y, column_sums}, {call.alpha, call.beta},
                 {blocks, walk.rows(), block_rows});
}

/// Plans the gemv `call`. If `in_place`, y may be x. False, with nothing planned, if scratch is too short.
bool try_product(Planner& planner, Problem problem, const Call& call, bool in_place) {
  const View& y = call.operands[2];
  const Strategy strategy = choose(planner, problem);
  // The tests at the edges of a triangle need more registers than a roomy walk allows.
  const Walk walk = is_banded(problem.a) && (problem.kind != MatvecKind::by_rows || strategy.item_m > 1)
                        ? walk_of(strategy)
                        : roomy_walk(planner.device(), strategy);
  const Index block_size = outputs_in_block(planner.device(), problem, strategy);
  const Index blocks = ceil_div(problem.outputs, block_size);
  const bool alone = problem.mirrored() && walk.panels() && blocks == 1 &&
                     wanted_parts(planner.device(), problem, strategy, blocks, false) == 1;
  const bool sums_anyway = in_place || (problem.mirrored() && !alone);

  const Planner::ScratchScope scope(planner);
  const Type type = arithmetic_type(y.type);
  const Index item_bytes = problem.batch * bytes_of(type);
  View column_sums;
  if (problem.mirrored() && !alone) {
    const Index width = std::min(problem.outputs, problem.terms + block_size);
    if (width > planner.scratch_left() / item_bytes / blocks) return false;
    column_sums = planner.scratch(type, width, blocks, problem.batch);
  }
  const Index parts = std::min(wanted_parts(planner.device(), problem, strategy, blocks, sums_anyway),
                               planner.scratch_left() / item_bytes / problem.outputs);
  if (parts == 0 && sums_anyway) return false;
  const bool direct = parts <= 1 && !sums_anyway;
  const View partial = direct ? View() : planner.scratch(type, problem.outputs, parts, problem.batch);
  if (problem.kind != MatvecKind::by_rows)
    problem.x = contiguous_copy(planner, problem.x, problem.a).value_or(problem.x);

  const auto launch = [&](const View& target, const Scalar& alpha, const Scalar& beta) {
    const Form x =
        problem.kind == MatvecKind::by_rows ? strided_form(problem.x) : walked_form(problem.x, walk);
    MatvecSpec spec{walk, problem.kind, walked_form(problem.a, walk), x, output_of(target, alpha, beta),
                    alone};
    if (walk.panels() && problem.kind != MatvecKind::by_columns && target.row_stride == 1)
      spec.output.y.contiguous = Contiguous::rows;
    planner.launch(KernelSpec(spec), blocks * target.cols * problem.batch,
                   {problem.a, problem.x, target, column_sums}, {alpha, beta},
                   {blocks, target.cols, block_size});
  };
  if (direct) {
    launch(y, call.alpha, call.beta);
  } else {
    launch(partial, 1, 0);
    launch_sum(planner, problem, call, partial, column_sums, block_size);
  }
  return true;
}

}  // namespace

void plan_gemv(Planner& planner, const Call& call) {
  const View& a = call.operands[0];
  const View& x = call.operands[1];
  const View& y = call.operands[2];
  // Unlike gemm, reference gemv leaves y alone when there are no terms.
  if (is_empty(a)) return;
  if (call.alpha.is(0)) return plan_vector_map(planner, {Operation::axpby, {y, y}, 0, call.beta});
  if (!try_product(planner, problem_of(planner.device(), a, x, y.count), call, false)) {
    try_product(planner, as_dot_products(a, x, y.count), call, false);
  }
}

void plan_trmv(Planner& planner, const Call& call) {
  const View& a = call.operands[0];
  const View& x = call.operands[1];
  if (is_empty(a) || plan_small_trmv(planner, a, x)) return;
  if (!try_product(planner, problem_of(planner.device(), a, x, x.count), {Operation::gemv, {a, x, x}},
                   true)) {
    plan_trmv_in_place(planner, a, x);
  }
}

}  // namespace kiln
