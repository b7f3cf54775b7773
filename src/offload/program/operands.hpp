// A call's operands in the program's memory: whether they share any, and the copies that some calls need.
#pragma once

#include <vector>

#include "offload/signature.hpp"

namespace kiln::offload {

/// Whether an output overlaps itself or any other argument, a scalar or a size included. What such a call
/// gives differs from one BLAS to the next.
bool has_aliases(const Signature& list, const void* const* addresses, const Arguments& arguments);

/// Copies of inputs, at which they point the arguments.
using Copies = std::vector<std::vector<std::byte>>;

/// For a program with no other BLAS, so that an input is read as it was before the call.
Copies copy_overwritten_inputs(Arguments& arguments);

/// Turns a dot product of floats into one of doubles.
Copies widen(Arguments& arguments);

}  // namespace kiln::offload
