// `kiln bench --suite`: calls drawn from a seed, and sequences from real algorithms.
#pragma once

#include "check/trial.hpp"
#include "request.hpp"

namespace kiln {

/// `count` random calls, then the calls of each sequence.
std::vector<Request> suite_calls(const Device& device, std::uint64_t seed, int count);

/// Every interface, in a random order. A call goes through the first that is there and has it.
std::vector<std::string_view> draw_interfaces(Random& random);

}  // namespace kiln
