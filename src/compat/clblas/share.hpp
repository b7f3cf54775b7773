// One call on several queues.
#pragma once

#include "kiln/queue.hpp"

namespace kiln::compat::clblas {

/// Starts after the wait list and the first queue's earlier work, and returns an event of each queue that
/// ends when the whole call has. Only the first queue's device writes the caller's buffers: any other
/// computes its blocks in buffers of their own, which the first queue fills beforehand and copies back
/// afterwards.
std::vector<Event> submit_shared(std::span<const cl_command_queue> queues, const Call& call, Options options);

}  // namespace kiln::compat::clblas
