// Cuts a call into pieces that write separate blocks of its output.
#pragma once

#include <vector>

#include "kiln/call.hpp"

namespace kiln::compat::clblas {

struct Piece {
  std::size_t worker = 0;
  std::vector<Call> calls;  // They run in order, and all write the same block.
};

/// The operand that a call which can be split writes.
std::size_t output_index(const Call& call);

/// How many workers have enough to do. 1 for a small call, and for one that cannot be split.
std::size_t useful_workers(const Call& call);

/// Gives each worker a part of the work in proportion to its weight.
std::vector<Piece> split(const Call& call, std::span<const double> weights);

}  // namespace kiln::compat::clblas
