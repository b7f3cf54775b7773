// Which outputs to check when a naive reference cannot afford them all.
#pragma once

#include <random>

#include "check/reference/problem.hpp"

namespace reference {

/// Every element of a small output. Of a large one, its corners and a random sample that favours its edges.
/// Checking them all takes about `most_terms` products.
inline std::vector<Position> positions_to_check(const Problem& problem, std::size_t index, Index most_terms,
                                                Index most_samples) {
  const Operand& operand = problem.operands[index];
  const Index affordable = std::max<Index>(most_terms / std::max<Index>(problem.terms(), 16), 8);
  std::vector<Position> positions;
  if (operand.access == Access::read) return positions;
  if (operand.rows * operand.cols * problem.batch <= affordable) {
    problem.for_each_stored(index, [&](const Position& at) { positions.push_back(at); });
    return positions;
  }
  std::mt19937_64 random(problem.seed);
  Position at{index};
  for (Index sample = 0; sample < std::min(affordable, most_samples); ++sample) {
    const auto pick = [&](Index low, Index high, Index corner_bit) {
      const Index choice = sample < 4 ? (sample & corner_bit) / corner_bit : static_cast<Index>(random() % 8);
      if (choice < 2) return choice == 0 ? high : low;
      return low + static_cast<Index>(random() % static_cast<std::uint64_t>(high - low + 1));
    };
    // Checking a solve reads a whole column of the solution, so its samples share a few.
    if (!problem.solves() || sample < 4 || sample % 256 == 4) {
      at.item = pick(0, problem.batch - 1, 2);
      at.col = pick(0, operand.cols - 1, 2);
    }
    at.row = pick(std::max<Index>(0, at.col - operand.upper),
                  std::min(operand.rows - 1, at.col + operand.lower), 1);
    positions.push_back(at);
  }
  return positions;
}

}  // namespace reference
