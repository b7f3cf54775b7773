// Keeps Inf and NaN from crossing a factor's zeros. Pipelines multiply whole tiles, zeros and all, and zero
// times either is NaN. So finite data pays only for a look at its sums, and NaN is computed again.
#pragma once

#include "kernels/matmul/work.hpp"

namespace kiln::matmul {

/// Element (x, k) of a factor, with its structure and conjugation.
using ReadElement = std::function<Number(ViewSlot factor, const Value& x, const Value& k)>;

/// Replaces each of the sums in `tile` that a zero has spoilt by the sum of its true terms. The tile lies at
/// `place`, and was summed over `k` in the strategy's steps. Without `read`, the factors lie in buffers.
void repair(const Work& work, const Tile& tile, const Placement& place, const Range& k,
            const ReadElement& read = {});

}  // namespace kiln::matmul
