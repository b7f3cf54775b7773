// From the arrays' types, shapes and strides to a BLAS call.
#pragma once

#include <functional>

#include "request.hpp"

namespace kiln::python {

/// Chooses the call's type and that of each array. Only NumPy inputs may need converting.
void settle_types(Request& request);

/// Fills in the call's sizes, and the shapes of the outputs that were left out. Returns the shape of the
/// batch: the arrays' leading axes, broadcast as in NumPy.
Axes settle_shapes(Request& request);

/// The calls that cover the batch, once every array is placed. Usually one, and never none.
void for_each_call(Request& request, const Axes& batch, const std::function<void(const Call&)>& run);

}  // namespace kiln::python
