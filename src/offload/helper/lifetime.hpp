// The helper's life as a process: what it sheds of the program's state, and when it ends.
#pragma once

#include <sys/types.h>

#include "offload/channel/segment.hpp"

namespace kiln::offload {

/// Undoes the signal mask and dispositions that it inherited, and leads a process group, which also holds
/// any compiler or linker that the driver starts.
void stand_apart();

/// For a loaded driver. An exception that unwound through it would leave its locks held, and the program
/// waiting.
void end_when_memory_runs_out();

/// Starts a thread that kills that group once the program is gone, whatever the driver is doing.
void end_with(pid_t program, const Segment& mailbox);

}  // namespace kiln::offload
