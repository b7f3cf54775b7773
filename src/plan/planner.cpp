#include "plan/planner.hpp"

#include <fmt/core.h>

#include "kiln/error.hpp"
#include "plan/tuning.hpp"

namespace kiln {
namespace {

constexpr Index scratch_alignment = 256;
constexpr int out_of_resources = -5;  // CL_OUT_OF_RESOURCES

/// Kernels form indices up to a tile past a view's edges, and double them for complex and packed elements.
bool needs_wide_indices(const View& view) {
  constexpr Index limit = Index{1} << 30;
  constexpr Index overhang = 1024;
  const auto reach = [](Index extent, Index stride) {
    return extent > 1 ? static_cast<double>(extent + overhang) * std::abs(static_cast<double>(stride)) : 0;
  };
  const auto longest = static_cast<double>(std::max(view.rows, view.cols));
  const double span = reach(view.rows, view.row_stride) + reach(view.cols, view.col_stride) +
                      (is_packed(view) ? longest * longest : 0);
  return std::max(span * components(view.type), longest) >= limit;
}

}  // namespace

Strategy Planner::choose(const Choice& choice) {
  std::optional<Strategy> chosen;
  std::string refusal;
  for (const Strategy& forced : policy_.forced) {
    if (forced.family != choice.shape.family) continue;
    if (forced.sized()) {
      refusal = choice.objection(forced);
      if (refusal.empty()) chosen = forced;
    } else {
      chosen = choice.best(&forced);
      if (!chosen) refusal = "no strategy like it suits this problem";
    }
    if (!refusal.empty()) refusal = fmt::format("{}: {}", to_string(forced), refusal);
  }
  const Strategy* tuned =
      chosen || policy_.tuning == nullptr ? nullptr : policy_.tuning->find(device_, choice.shape);
  if (tuned != nullptr) {
    const std::string objection = choice.objection(*tuned);
    if (objection.empty()) chosen = *tuned;
    if (!chosen && refusal.empty() && policy_.record_decisions)
      refusal = fmt::format("{}: {}", to_string(*tuned), objection);
  }
  const bool took_tuned = tuned != nullptr && chosen;
  if (!chosen) chosen = choice.best(nullptr);
  if (!chosen) {
    throw Error(Fault::opencl,
                fmt::format("no {} strategy fits {}", name_of(choice.shape.family), device_.name), {},
                out_of_resources);
  }
  if (policy_.record_decisions) {
    Decision decision{choice.shape, *chosen, refusal, {}, took_tuned};
    if (policy_.list_candidates) {
      decision.candidates = choice.candidates();
      std::erase_if(decision.candidates,
                    [&](const Strategy& strategy) { return !choice.objection(strategy).empty(); });
    }
    plan_.decisions.push_back(std::move(decision));
  }
  return *chosen;
}

void Planner::launch(KernelSpec spec, Index groups, std::vector<View> views, std::vector<Scalar> scalars,
                     std::vector<Index> integers) {
  if (groups == 0) return;
  const auto large = [](Index value) { return std::abs(value) >= Index{1} << 30; };
  spec.wide_indices = device_.cpu || large(groups) || std::any_of(integers.begin(), integers.end(), large) ||
                      std::any_of(views.begin(), views.end(), needs_wide_indices);
  plan_.steps.push_back({std::move(spec), groups, std::move(views), std::move(scalars), std::move(integers)});
}

Index Planner::scratch_left() const {
  return std::max<Index>(
      0, policy_.scratch_limit - image_bytes(plan_) - (scratch_.bytes - scratch_.beyond_limit));
}

View Planner::scratch(Type type, Index rows, Index cols, Index count, Index ld) {
  const Index bytes = std::max(ld, rows) * cols * count * bytes_of(type);
  if (bytes > scratch_left()) {
    throw Error(
        Fault::opencl,
        fmt::format(
            "the call needs {} bytes of scratch memory, but only {} are allowed; raise KILN_SCRATCH_MB",
            bytes, scratch_left()),
        {}, out_of_resources);
  }
  return take_scratch(type, rows, cols, count, ld);
}

View Planner::essential_scratch(Type type, Index rows, Index cols, Index count, Index ld) {
  const Index left = scratch_left();
  const Index before = scratch_.bytes;
  const View view = take_scratch(type, rows, cols, count, ld);
  if (scratch_.bytes - before > left / 2) scratch_.beyond_limit += scratch_.bytes - before;
  return view;
}

View Planner::take_scratch(Type type, Index rows, Index cols, Index count, Index ld) {
  ld = std::max(ld, rows);
  const Index start = scratch_.bytes;
  const Index end = start + ld * cols * count * bytes_of(type);
  scratch_.bytes = round_up(end, scratch_alignment);
  plan_.scratch_bytes = std::max(plan_.scratch_bytes, end);
  View view = View::dense(type, nullptr, rows, cols, Layout::column_major, ld, start / bytes_of(type));
  view.home = Home::scratch;
  return view.batched(count, ld * cols);
}

View Planner::counters(Index count) {
  plan_.counters = std::max(plan_.counters, count);
  View view = View::vector(Type::u32, nullptr, count, 1, 0);
  view.home = Home::counters;
  return view;
}

Index Planner::add_constants(std::span<const std::byte> bytes, int element_bytes) {
  const Index start = round_up(std::ssize(plan_.constants), 16);
  plan_.constants.resize(static_cast<std::size_t>(start));
  plan_.constants.insert(plan_.constants.end(), bytes.begin(), bytes.end());
  return start / element_bytes;
}

View Planner::image(Index number, ImageSize size) {
  if (std::ssize(plan_.images) <= number) plan_.images.resize(static_cast<std::size_t>(number) + 1);
  ImageSize& image = plan_.images[static_cast<std::size_t>(number)];
  image = {std::max(image.width, size.width), std::max(image.height, size.height)};
  return {.offset = number, .home = Home::image};
}

}  // namespace kiln
