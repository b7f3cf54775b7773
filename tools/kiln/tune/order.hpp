// The order in which a search tries candidates, so that one cut short has seen the likeliest.
#pragma once

#include "model/strategy.hpp"

namespace kiln {

struct Timed {
  Strategy strategy;
  double seconds = 0;  // Infinite if it failed.
};

/// Puts first the candidates that are most like the fastest of `timed`, and least like the slow ones.
void sort_by_promise(std::vector<Strategy>& candidates, const std::vector<Timed>& timed);

}  // namespace kiln
