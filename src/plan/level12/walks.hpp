// The strategies that the map, reduce and matvec families share.
//
//   direct tile=MxNx1 item=mxn vector=v
//     A group of M/m by N/n work-items takes M rows by N columns in a step.
//   panels tile=MxNxK item=vxn vector=v
//     One CPU thread takes M rows of N columns, n columns at a time. In a vector it takes M times K elements.
//
// Rows are the direction that is contiguous in memory.
#pragma once

#include "kernels/walk.hpp"
#include "plan/planner.hpp"

namespace kiln {

/// A CPU streams whole columns much faster than pieces of them.
inline constexpr int tallest_panel = 32768;

/// The group size that suits memory-bound kernels on every GPU that allows it.
inline constexpr int usual_group = 256;

Walk walk_of(const Strategy& strategy);
/// The same for a kernel whose work-items need registers to keep many loads in flight.
Walk roomy_walk(const Device& device, const Strategy& strategy);
Strategy direct_strategy(Family family, int lanes, int teams, int run, int item_rows, int columns = 1);
Strategy panel_strategy(Family family, int rows, Index cols, int run, int columns = 1, int steps = 1);

struct WalkProblem {
  Shape shape;
  /// The longest run that a GPU may take: 1 unless every operand that it loads by runs is aligned.
  int aligned_run = 1;
  bool is_vector = false;
  /// The family's pick for a GPU, or with `panels` for a CPU. Its group shrinks until it fits the device.
  std::function<Strategy(bool panels)> preferred{};
  std::function<Index(const Walk&)> local_bytes{};
};

Strategy choose_walk(Planner& planner, const WalkProblem& problem);

/// The widest run of the type if all `views` are aligned to it down their columns, else 1. A general matrix
/// must also end on a whole run.
int aligned_run(std::span<const View> views, bool is_vector = false);
/// The lanes of the CPU's vectors, but no more than fit in `length` elements.
int cpu_run(const Device& device, Type type, Index length = max_extent);
/// The form of a matrix or vector that `walk` loads by runs.
Form walked_form(const View& view, const Walk& walk);
/// The form of an operand that is read one element at a time. One kernel then serves every stride.
Form strided_form(const View& view);
/// Whether kernels should see the transpose of `matrix`, to have the shorter stride down its columns.
bool lies_by_rows(const View& matrix);
/// A CPU loads a strided vector element by element, once for each column of `matrix`. Where that costs more
/// than a launch, this copies it to scratch.
std::optional<View> contiguous_copy(Planner& planner, const View& vector, const View& matrix);

}  // namespace kiln
