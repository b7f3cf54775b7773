#include "bench_table.hpp"

#include <fmt/core.h>

#include "plan_text.hpp"

namespace kiln {
namespace {

std::string rate(const Work& work, const Measurement& result) {
  if (result.outcome != Outcome::ok)
    return std::string(outcome_names.at(static_cast<std::size_t>(result.outcome)));
  const double giga = work.amount / result.seconds / 1e9;
  if (work.flops && giga >= 1000) return fmt::format("{:.4g} TFLOP/s", giga / 1000);
  return fmt::format("{:.{}f} {}", giga, giga >= 100 ? 0 : 2, work.flops ? "GFLOP/s" : "GB/s");
}

}  // namespace

Table::Table(const std::vector<Request>& requests, const BenchOptions& options) : options_(options) {
  constexpr std::size_t widest = 100;
  for (const Request& request : requests) width_ = std::clamp(to_string(request).size(), width_, widest);
}

void Table::print_head(const Device& device, const std::vector<std::string>& peers) const {
  fmt::print("{}\n", describe(device));
  print_start("call", "through", "time", "kiln");
  for (const std::string& peer : peers) fmt::print("  {:>14}  {:>6}", peer, "ratio");
  fmt::print("\n");
}

void Table::print(const BenchRow& row) const {
  const Work work = work_of(row.request.arguments);
  const Measurement& own = row.own();
  print_start(to_string(row.request), row.through, own.seconds > 0 ? duration(own.seconds) : "",
              rate(work, own));
  for (std::size_t peer = 1; peer < row.results.size(); ++peer) {
    const std::optional<double> ratio = row.ratio(peer);
    fmt::print("  {:>14}  {:>6}", rate(work, row.results[peer].second),
               ratio ? fmt::format("{:.2f}x", *ratio) : "");
  }
  fmt::print("\n");
  if (options_.verbose && own.seconds > 0)
    fmt::print("    first call {}; {}\n", duration(own.first_seconds), own.strategies);
  for (const auto& [name, result] : row.results) {
    if (!result.message.empty()) fmt::print("    {}: {}\n", name, result.message);
  }
}

void Table::print_start(std::string_view call, std::string_view through, std::string_view time,
                        std::string_view speed) const {
  fmt::print("{:<{}}", call, width_);
  if (options_.draws_interfaces()) fmt::print("  {:<7}", through);
  fmt::print("  {:>10}  {:>14}", time, speed);
}

}  // namespace kiln
