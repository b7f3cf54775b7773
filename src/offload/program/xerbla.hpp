#pragma once

#include "offload/program/entry.hpp"

namespace kiln::offload {

/// Tells xerbla_ or cblas_xerbla that the argument at `position` is illegal.
void report_illegal(const Entry& entry, int position);

}  // namespace kiln::offload
