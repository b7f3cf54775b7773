// Runs Arguments, batches included, with another library.
#pragma once

#include "check/foreign.hpp"
#include "check/trial.hpp"

namespace kiln {

/// The CBLAS call, item by item, on `arrays`, which must outlive it and hold every element.
/// Empty if the library lacks the routine.
std::function<void()> cblas_call(const Library& library, const Arguments& arguments,
                                 std::vector<HostArray>& arrays);

/// Whether a complex operand is conjugated but not transposed, which no other library offers.
bool conjugates_alone(const Arguments& arguments);

/// Another library declined a call.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Calls of a `function` that returns zero or else is refusing: one for the `whole` batch, or one for each
/// item.
std::function<void()> status_calls(void* function, const Arguments& arguments, bool whole,
                                   const std::function<void(ForeignCall&, const Arguments&)>& fill);

/// Item `item` of a batch as a call of its own.
Arguments batch_item(const Arguments& arguments, Index item);

}  // namespace kiln
