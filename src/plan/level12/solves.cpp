// Plans triangular solves of a vector. Their strategies belong to the matvec family:
//
//   staged tile=BxSxL item=1x1     Groups of B times S work-items solve B unknowns at a time.
//   panels tile=Lx1x1 item=vx1 vector=v   One CPU thread solves them one by one.
//
// Systems of more than L diagonals go by blocks of L unknowns, with a product after each. Where groups can
// wait for each other, a staged solve is one launch instead, unless it has split=1.
#include <bit>

#include "kernels/chain.hpp"
#include "kernels/substitute.hpp"
#include "plan/copies.hpp"
#include "plan/level12.hpp"
#include "plan/level12/products.hpp"
#include "plan/level12/walks.hpp"

namespace kiln {
namespace {

constexpr int usual_leaf = 256;
constexpr int one_thread_leaf = 2048;

using PlanLeaf = std::function<void(const View& a, const View& x)>;

Index bandwidth(const View& a) { return std::min(std::max(a.lower, a.upper), a.rows - 1); }

/// x = inverse(a) x if `solves`, else x = a x: diagonal blocks one by one, with products between them.
void plan_by_blocks(Planner& planner, const View& a, const View& x, Index leaf_size, bool solves,
                    const PlanLeaf& leaf) {
  const Index n = a.rows;
  const Index band = bandwidth(a);
  if (band < leaf_size) return leaf(a, x);
  const bool lower = a.lower > a.upper;
  // A GPU wants many outputs. A CPU wants long runs of memory, whichever way they lie.
  const bool by_columns = solves && !(planner.device().cpu && lies_by_rows(a));
  const Index blocks = ceil_div(n, leaf_size);
  for (Index done = 0; done < blocks; ++done) {
    const Index first = (lower == solves ? done : blocks - 1 - done) * leaf_size;
    const Index size = std::min(leaf_size, n - first);
    const View own = x.block(first, 0, size, 1);
    // The other unknowns that the block's columns, or its rows, reach.
    const bool later = lower == by_columns;
    const Index reach = std::min(band, later ? n - first - size : first);
    const Index start = later ? first + size : first - reach;
    const View others = x.block(start, 0, reach, 1);
    const Call product{Operation::gemv,
                       by_columns ? std::array<View, 5>{a.block(start, first, reach, size), own, others}
                                  : std::array<View, 5>{a.block(first, start, size, reach), others, own},
                       solves ? -1 : 1, 1};
    const bool product_first = solves && !by_columns;
    if (product_first) plan_gemv(planner, product);
    leaf(a.block(first, first, size, size), own);
    if (!product_first) plan_gemv(planner, product);
  }
}

void launch_serial(Planner& planner, const View& a, const View& x, int run, bool solves) {
  const bool by_columns = (solves || planner.device().cpu) && !lies_by_rows(a) && !is_16_bit(x.type);
  SerialTriangleSpec spec{form_of(a),
                          walked_form(x, {.run = static_cast<std::uint16_t>(run), .panel_rows = 1}),
                          static_cast<std::uint8_t>(run), solves, by_columns};
  planner.launch(KernelSpec(spec), x.count, {a, x});
}

int serial_run(const Device& device, const View& a, const View& x) {
  const bool contiguous = x.row_stride == 1 && form_of(a).contiguous != Contiguous::neither;
  return contiguous ? cpu_run(device, a.type, bandwidth(a) < 16 && bandwidth(a) < a.rows - 1 ? 1 : 16) : 1;
}

/// Products between the blocks of a small triangle or a band are too small to pay for their launches.
bool suits_one_thread(const View& a) {
  const Index width = bandwidth(a) + 1;
  return !is_16_bit(a.type) && width <= one_thread_leaf &&
         (width <= a.rows / 2 || width * a.rows * bytes_of(a.type) <= Index{1} << 24);
}

/// A large batch fills the device without a group for each block.
bool may_chain(const Device& device, const View& x) {
  return device.has(feature_ptx) && x.rows > 32 && x.count <= 4 * Index{device.compute_units};
}

BlockSolveSpec block_spec(const Strategy& strategy, const View& a, const View& x, bool chained) {
  return {strategy.tile_m, strategy.tile_n, form_of(a), strided_form(x), chained};
}

std::string objection(const Device& device, const Strategy& strategy, const View& a) {
  if (strategy.multiply != Multiply::add || strategy.bf16x3 || strategy.stages != 1) {
    return "only matrix products take multiply=, stages= and bf16x3";
  }
  if (strategy.pipeline == Pipeline::panels) {
    return std::has_single_bit(strategy.vector) && strategy.vector <= 16
               ? ""
               : "the vector must be 1, 2, 4, 8 or 16";
  }
  if (strategy.pipeline != Pipeline::staged) return "a solve's pipeline must be staged or panels";
  if (!std::has_single_bit(strategy.tile_m) || !std::has_single_bit(strategy.tile_n) ||
      strategy.tile_n > strategy.tile_m || strategy.tile_m > 32 * strategy.tile_n) {
    return "the block must be a power of two, and 1 to 32 times the work-items for each row";
  }
  if (strategy.tile_m * strategy.tile_n > device.max_group) return "the group is too large";
  return local_bytes(block_spec(strategy, a, a, true)) > device.local_bytes ? "it needs too much local memory"
                                                                            : "";
}

Strategy staged_strategy(int block, int sharers, int leaf = usual_leaf) {
  Strategy strategy = panel_strategy(Family::matvec, block, sharers, 1, 1, leaf);
  strategy.pipeline = Pipeline::staged;
  return strategy;
}

Strategy choose(Planner& planner, const View& a, const View& x) {
  const Device& device = planner.device();
  const auto serial = [&](int leaf) {
    return panel_strategy(Family::matvec, leaf, 1, serial_run(device, a, x));
  };
  const auto best = [&](const Strategy* like) -> std::optional<Strategy> {
    if (like == nullptr ? device.cpu : like->pipeline == Pipeline::panels)
      return serial(suits_one_thread(a) ? one_thread_leaf : usual_leaf);
    // Larger blocks save hand-overs, until the arithmetic of one warp outweighs them.
    const bool chains = may_chain(device, x);
    for (int block = chains && !is_complex(a.type) ? 64 : 32; block >= 4; block /= 2) {
      const bool few_groups = chains && x.rows * x.count <= 16384 && a.type != Type::c64;
      Strategy strategy = staged_strategy(block, few_groups && block >= 32 ? 8 : 4);
      if (like != nullptr) strategy.split_k = like->split_k;
      if (objection(device, strategy, a).empty()) return strategy;
    }
    return serial(usual_leaf);
  };
  const auto candidates = [&] {
    std::vector<Strategy> all;
    for (const int leaf : {128, 256, 512}) {
      if (device.cpu) all.push_back(serial(leaf));
      if (device.cpu || (device.has(feature_ptx) && leaf != usual_leaf)) continue;
      for (const int block : {16, 32, 64}) {
        for (const int sharers : {2, 4, 8}) all.push_back(staged_strategy(block, sharers, leaf));
      }
    }
    if (device.cpu) all.push_back(serial(one_thread_leaf));
    return all;
  };
  // No product has both m and n above 1 with a depth of 1.
  return planner.choose({{Family::matvec, a.type, a.rows, bandwidth(a) + 1, 1, x.count},
                         best,
                         [&](const Strategy& strategy) { return objection(device, strategy, a); },
                         candidates});
}

}  // namespace

void plan_trmv_in_place(Planner& planner, const View& a, const View& x) {
  // Blocks would round the partial sums of 16-bit elements.
  plan_by_blocks(planner, a, x, is_16_bit(x.type) ? a.rows : 64, false,
                 [&](const View& block, const View& part) { launch_serial(planner, block, part, 1, false); });
}

bool plan_small_trmv(Planner& planner, const View& a, const View& x) {
  if (!planner.device().cpu || is_16_bit(x.type)) return false;
  const int run = serial_run(planner.device(), a, x);
  // The steps that one thread takes in the time of a second launch, single elements at the ends included.
  constexpr Index steps = 6000;
  if (a.rows > steps / x.count / ((bandwidth(a) / run + run) / 2 + 1)) return false;
  launch_serial(planner, a, x, run, false);
  return true;
}

void plan_trsv(Planner& planner, const Call& call) {
  const View& a = call.operands[0];
  const View& x = call.operands[1];
  if (is_empty(a)) return;
  // The solvers read earlier unknowns back from x, which 16 bits would round or overflow.
  if (is_16_bit(x.type) && a.rows > 1) {
    return update_in_float(planner, a, x, [&](const View& some_a, const View& floats) {
      plan_trsv(planner, {Operation::trsv, {some_a, floats}});
    });
  }
  const Planner::ScratchScope scope(planner);
  if (const std::optional<View> copy = contiguous_copy(planner, x, a)) {
    plan_trsv(planner, {Operation::trsv, {a, *copy}});
    return plan_vector_map(planner, {Operation::copy, {*copy, x}});
  }
  const Strategy strategy = choose(planner, a, x);
  const bool serial = strategy.pipeline == Pipeline::panels;
  const bool chained =
      !serial && may_chain(planner.device(), x) && strategy.tile_m % 32 == 0 && strategy.split_k != 1;
  const auto leaf = [&](const View& block, const View& part) {
    if (serial) return launch_serial(planner, block, part, strategy.vector, true);
    const Index blocks = ceil_div(block.rows, strategy.tile_m);
    planner.launch(
        KernelSpec(block_spec(strategy, block, part, chained)), part.count * (chained ? blocks : 1),
        {block, part,
         chained
             ? planner.counters(Chain::counters_needed(part.count, arithmetic_type(a.type), strategy.tile_m))
             : View()},
        {}, {blocks});
  };
  const Index leaf_size = serial ? strategy.tile_m : strategy.tile_k;
  if (chained) return leaf(a, x);
  plan_by_blocks(planner, a, x, leaf_size, true, leaf);
}

}  // namespace kiln
