// `kiln run`: starts a program with the offload library in front of its BLAS.
#pragma once

#include <span>

namespace kiln {

/// Takes the words after `run`, which are the program's own and so bypass the option parser. Becomes that
/// program, or returns the status that a shell would.
int run_offloaded(std::span<char*> words);

}  // namespace kiln
