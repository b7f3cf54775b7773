#include "standings.hpp"

#include <fmt/core.h>

#include <cmath>

#include "plan_text.hpp"

namespace kiln {
namespace {

constexpr double launches_when_bound = 4;
constexpr double share_of_bandwidth = 0.8;
constexpr double noise = 1.05;
constexpr std::size_t worst_shown = 10;

struct Rivals {
  std::string_view name;
  std::array<std::string_view, 2> peers;
};

constexpr std::array<Rivals, 3> all_rivals{
    {{"cublas", {"cublas"}}, {"openblas", {"openblas"}}, {"the best OpenCL library", {"clblast", "clblas"}}}};

/// Null unless Kiln and one of the rivals got the call right.
const Measurement* fastest_rival(const BenchRow& row, const Rivals& rivals) {
  const Measurement* best = nullptr;
  for (std::size_t peer = 1; peer < row.results.size(); ++peer) {
    const auto& [name, result] = row.results[peer];
    const bool counts = std::find(rivals.peers.begin(), rivals.peers.end(), name) != rivals.peers.end();
    if (counts && row.ratio(peer) && (best == nullptr || result.seconds < best->seconds)) best = &result;
  }
  return best;
}

void rank(Ranking& ranking) {
  if (ranking.calls.empty()) return;
  std::stable_sort(ranking.calls.begin(), ranking.calls.end(),
                   [](const Ranked& a, const Ranked& b) { return a.ratio < b.ratio; });
  double sum = 0;
  for (const Ranked& call : ranking.calls) sum += std::log(call.ratio);
  ranking.mean = std::exp(sum / static_cast<double>(ranking.calls.size()));
  ranking.worst = ranking.calls.front().ratio;
}

Standing standing(const std::vector<BenchRow>& rows, const Limits& limits, const Rivals& rivals,
                  bool offloaded) {
  Standing result{std::string(rivals.name), offloaded};
  std::map<std::string, Ranking> interfaces;
  std::map<std::string, std::array<double, 2>> sequences;
  for (const BenchRow& row : rows) {
    if ((row.through == "offload") != offloaded) continue;
    const Measurement* other = fastest_rival(row, rivals);
    const std::string& sequence = row.request.sequence;
    if (!sequence.empty()) {
      sequences[sequence][0] += row.own().seconds;
      sequences[sequence][1] += other != nullptr ? other->seconds : INFINITY;
    }
    if (other == nullptr) continue;
    const Ranked call{to_string(row.request), row.through, other->seconds / row.own().seconds};
    if (row.own().least_seconds > noise * other->most_seconds) result.slower.calls.push_back(call);
    if (!sequence.empty()) continue;
    result.all.calls.push_back(call);
    interfaces[row.through].calls.push_back(call);
    if (bound_of(row, limits) == Bound::neither) result.unbound.calls.push_back(call);
  }
  for (Ranking* ranking : {&result.all, &result.unbound, &result.slower}) rank(*ranking);
  for (auto& [name, ranking] : interfaces) {
    rank(ranking);
    result.interfaces[name] = ranking.mean;
  }
  for (const auto& [name, seconds] : sequences) {
    if (std::isfinite(seconds[1])) result.sequences[name] = seconds[1] / seconds[0];
  }
  return result;
}

void print_ratio(double ratio, std::string_view what) { fmt::print("  {:6.2f}x  {}\n", ratio, what); }

void print_calls(std::span<const Ranked> calls, std::size_t most) {
  for (const Ranked& each : calls.first(std::min(most, calls.size())))
    print_ratio(each.ratio, fmt::format("{} --through {}", each.call, each.through));
}

void print_standing(const Standing& standing) {
  fmt::print("\nAgainst {}{}\n", standing.against,
             standing.offloaded ? ", through offload with its transfers" : "");
  const auto& [all, unbound, slower] = std::tie(standing.all, standing.unbound, standing.slower);
  if (!all.calls.empty())
    print_ratio(all.mean, fmt::format("geometric mean of all {} calls", all.calls.size()));
  if (standing.interfaces.size() > 1) {
    for (const auto& [name, mean] : standing.interfaces) print_ratio(mean, "  of those through " + name);
  }
  if (!unbound.calls.empty()) {
    print_ratio(unbound.mean,
                fmt::format("geometric mean of the {} bound by neither launch time nor bandwidth",
                            unbound.calls.size()));
    print_ratio(unbound.worst, "the worst of those");
  }
  for (const auto& [name, ratio] : standing.sequences) print_ratio(ratio, name);
  if (!unbound.calls.empty()) fmt::print("  The worst that are bound by neither:\n");
  print_calls(unbound.calls, worst_shown);
  // No call should lose to another OpenCL library, so each one that does is named.
  const bool name_all = standing.against == all_rivals.back().name;
  fmt::print("  Slower beyond noise: {}{}\n", slower.calls.size(),
             name_all || slower.calls.size() <= worst_shown ? "" : ", of which the worst are");
  print_calls(slower.calls, name_all ? slower.calls.size() : worst_shown);
}

}  // namespace

Bound bound_of(const BenchRow& row, const Limits& limits) {
  const double seconds = row.own().seconds;
  if (seconds <= launches_when_bound * limits.launch_seconds) return Bound::launch;
  const double bytes_per_second = bytes_moved(row.request.arguments) / seconds;
  return bytes_per_second >= share_of_bandwidth * limits.bytes_per_second ? Bound::bandwidth : Bound::neither;
}

Summary summarise(const std::vector<BenchRow>& rows, const Limits& limits) {
  Summary summary{limits, {}};
  for (const bool offloaded : {false, true}) {
    for (const Rivals& rivals : all_rivals) {
      Standing each = standing(rows, limits, rivals, offloaded);
      if (!each.all.calls.empty() || !each.slower.calls.empty() || !each.sequences.empty())
        summary.standings.push_back(std::move(each));
    }
  }
  return summary;
}

void print_summary(const Summary& summary) {
  fmt::print("\nA launch takes {}, and a copy moves {:.1f} GB/s\n", duration(summary.limits.launch_seconds),
             summary.limits.bytes_per_second / 1e9);
  for (const Standing& each : summary.standings) print_standing(each);
}

}  // namespace kiln
