// From the arrays' types, shapes and strides to a BLAS call.
#pragma once

#include "blas/aliasing.hpp"
#include "request.hpp"

namespace kiln::python {

/// Chooses the call's type and that of each array. Only NumPy inputs may need converting.
void settle_types(Request& request);

/// Fills in the call's sizes, and the shapes of the outputs that were left out. Returns the shape of the
/// batch: the arrays' leading axes, broadcast as in NumPy.
Axes settle_shapes(Request& request);

struct RepeatedCall {
  Call call;
  std::vector<BatchAxis> axes{};  // Those of the batch that do not merge into the call's own.
};
/// Every array must have been placed.
RepeatedCall call_for(Request& request, const Axes& batch);

}  // namespace kiln::python
