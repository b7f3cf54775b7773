// Starts the helper so that the program cannot tell.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>
#include <string>

namespace kiln::offload {

/// Runs the program `words[0]`, and waits at most `timeout` for it to end or to close its arrival_descriptor.
/// It is no child that wait() sees or that sends SIGCHLD, no fork handler runs, and no file descriptor is
/// opened here. Of this process's descriptors it gets only stderr, and that only if it `logs`. Throws if it
/// cannot start.
pid_t launch(std::span<const std::string> words, bool logs, std::chrono::seconds timeout);

}  // namespace kiln::offload
