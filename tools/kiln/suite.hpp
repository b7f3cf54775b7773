// `kiln bench --suite`: calls drawn from a seed, sequences from real algorithms, and a ranking of the
// results.
#pragma once

#include "bench.hpp"

namespace kiln {

/// `count` random calls, then the calls of each sequence.
std::vector<Request> suite_calls(const Device& device, std::uint64_t seed, int count);

/// Kiln beside one peer, or beside the faster of the OpenCL libraries on each call.
struct Standing {
  using Ratio = std::pair<std::string, double>;

  std::string against;
  std::vector<Ratio> calls{};  // The worst first.
  double mean = 0;             // Geometric.
  /// The same over the calls that take Kiln long enough for launches not to decide, or zero if none does.
  double mean_of_long = 0;
  std::vector<Ratio> sequences{};  // By the sum of their calls' times.
};

std::vector<Standing> standings(const std::vector<BenchRow>& rows);
void print_standings(const std::vector<Standing>& standings);

}  // namespace kiln
