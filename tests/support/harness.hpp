// Checks one call on the device against reference BLAS:
//
//   EXPECT_TRUE(matches_reference({.routine = Routine::gemm, .type = Type::c32, .m = 5, .n = 6, .k = 7}));
//
// Each operand lies in the smallest legal buffer, with NaN wherever the call must not read, and nothing but
// the output's own elements may change. KILN_DEVICE picks the device.
#pragma once

#include <gtest/gtest.h>

#include "blas/submit.hpp"
#include "check/trial.hpp"

namespace kiln::test {

/// One queue for the whole process, and its device.
cl_command_queue queue();
const Device& device();

/// How operands whose Placement is the default are laid out. Any other Placement is kept as it is.
enum class Spacing : std::uint8_t { scattered, tight, given };

struct Conditions {
  /// Plans for a GPU with no vendor features, whatever the device is.
  bool as_gpu = false;
  /// As in KILN_STRATEGY. The check fails if the plan chooses within its family and never takes it.
  std::string strategy{};
  Adjust adjust{};  // Applied after those two.
  Options options{};
  Spacing spacing = Spacing::scattered;
  Data data = Data::random;
  std::uint64_t seed = 1;
  bool scalars_on_device = false;
  /// May overwrite inputs with Trial::set.
  std::function<void(Trial&)> prepare{};
  /// Enqueues the call through another interface. The buffers and placements are filled in.
  std::function<void(cl_command_queue, const Arguments&)> run{};
};

/// A failure gives the call in the form that `kiln ktest` takes. reference::Problem::bound is the tolerance.
::testing::AssertionResult matches_reference(const Arguments& arguments, const Conditions& conditions = {});

/// The plan that matches_reference would run, with its decisions and their legal candidates.
Plan plan_for(const Arguments& arguments, const Conditions& conditions = {});

/// The types that a routine takes, without double precision if the device lacks it.
std::vector<Type> types_of(Routine routine);

}  // namespace kiln::test
