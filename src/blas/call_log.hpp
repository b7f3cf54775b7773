// KILN_LOG=calls: each call as a line that the command replays.
#pragma once

#include "blas/routines.hpp"

namespace kiln {

/// BLAS arguments that make the same call, lists and fused stages aside. Empty if no named routine does.
std::optional<Arguments> to_arguments(const Call& call);

/// Several spellings make the same call. This thread's next one is logged in the spelling given here.
void note_spelling(const Arguments& arguments);

/// `call` must have passed check_shapes. One that cannot be replayed is printed as a comment.
void log_call(const Call& call, Math math);

}  // namespace kiln
