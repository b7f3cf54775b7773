// Runs a call whose operands are in the program's memory, overlapping uploads, kernels and downloads.
#pragma once

#include "offload/channel/mailbox.hpp"
#include "offload/helper/link.hpp"

namespace kiln::offload {

/// Asks the program for each tile of input, and hands it each piece of output. Operands take at most
/// `device_bytes`.
void run_pipeline(Link& link, const Call& call, Index device_bytes, Mailbox& mailbox);

}  // namespace kiln::offload
