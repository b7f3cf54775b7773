// Judges a call's outputs by reference BLAS in double precision, where the build has found one.
#pragma once

#include "check/foreign.hpp"
#include "check/trial.hpp"

namespace kiln::test {

const Library& reference_blas();

/// Describes the outputs in `results` that are beyond the bound. Empty if none is. The naive reference serves
/// for routines that BLAS lacks, for indices, where Kiln's order is stricter, and for rotmg and complex rotg.
std::string wrong_outputs(const Trial& trial, const std::vector<HostArray>& results);

/// The same by the naive reference alone.
std::string naively_wrong_outputs(const Trial& trial, const std::vector<HostArray>& results);

}  // namespace kiln::test
