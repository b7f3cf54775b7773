// The summary of `kiln bench --suite`. docs/tools.md states its rules.
#pragma once

#include <cmath>
#include <map>

#include "bench.hpp"

namespace kiln {

/// What no library can beat on the device, as measured in the same run.
struct Limits {
  double launch_seconds = INFINITY;
  double bytes_per_second = 0;
};

enum class Bound : std::uint8_t { launch, bandwidth, neither };
inline constexpr std::array<std::string_view, 3> bound_names{"launch", "bandwidth", "neither"};

/// What Kiln's time for the row is up against.
Bound bound_of(const BenchRow& row, const Limits& limits);

struct Ranked {
  std::string call;
  std::string through;
  double ratio = 0;

  bool operator==(const Ranked&) const = default;
};

struct Ranking {
  std::vector<Ranked> calls{};  // The worst first.
  double mean = 0;              // Geometric. Like the next, it is zero if there are no calls.
  double worst = 0;
};

/// Kiln beside one peer, or beside the faster of the OpenCL libraries on each call.
struct Standing {
  std::string against;
  bool offloaded = false;  // These calls stand apart, as their times include transfers and no peer's do.
  Ranking all{};
  Ranking unbound{};                           // By neither launch time nor bandwidth.
  Ranking slower{};                            // Beyond noise. Only this one takes in the calls of sequences.
  std::map<std::string, double> interfaces{};  // The geometric mean through each.
  std::map<std::string, double> sequences{};   // By the sum of their calls' times.
};

struct Summary {
  Limits limits;
  std::vector<Standing> standings;
};

Summary summarise(const std::vector<BenchRow>& rows, const Limits& limits);
void print_summary(const Summary& summary);

}  // namespace kiln
