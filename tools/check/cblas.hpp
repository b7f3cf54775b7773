// Runs Arguments on host arrays with any library that has the CBLAS interface.
#pragma once

#include "check/foreign.hpp"
#include "check/trial.hpp"

namespace kiln {

/// A function that makes the call, item by item, on `arrays`, which must outlive it and hold every element.
/// Empty if the library lacks the routine.
std::function<void()> cblas_call(const Library& library, const Arguments& arguments,
                                 std::vector<HostArray>& arrays);

/// Item `item` of a batch as a call of its own.
Arguments batch_item(const Arguments& arguments, Index item);

}  // namespace kiln
