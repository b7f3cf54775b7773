// Cuts a call on host memory into calls on tiles.
#pragma once

#include <functional>
#include <vector>

#include "kiln/call.hpp"

namespace kiln::offload {

/// Calls that, in order, finish some of the output. No piece needs another's output, old or new.
using Piece = std::vector<Call>;

/// Level 3 is cut so that a few tiles and two pieces' outputs fit in `device_bytes`. Other calls stay whole.
void for_each_piece(const Call& call, Index device_bytes, const std::function<void(const Piece&)>& run);

}  // namespace kiln::offload
