// Batches with more axes than a call has.
#pragma once

#include "blas/aliasing.hpp"
#include "kiln/queue.hpp"

namespace kiln {

/// Submits `call` once for each index along the axes, none of which is empty. As for one call, every input is
/// read as it was before, outputs that share an element are refused, and the event covers all the work.
Event submit_over(cl_command_queue queue, const Call& call, std::span<const BatchAxis> axes, Options options);

}  // namespace kiln
