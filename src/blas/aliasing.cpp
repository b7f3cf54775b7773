#include "blas/aliasing.hpp"

#include <fmt/core.h>

#include "blas/validate.hpp"

namespace kiln {
namespace {

constexpr std::array element_by_element{Operation::copy, Operation::axpby, Operation::had,
                                        Operation::matcopy};

/// Whether each element of the input lies where the same one of the output does.
bool is_in_place(const Located& input, const Located& output) {
  const auto layout = [](const Located& located) {
    const View& view = located.view;
    return std::tuple(located.base + view.offset * bytes_of(view.type), view.count,
                      view.rows > 1 ? view.row_stride : 0, view.cols > 1 ? view.col_stride : 0,
                      view.count > 1 ? view.batch_stride : 0, view.row_growth, view.col_growth);
  };
  return layout(input) == layout(output) && std::ranges::equal(input.item_offsets, output.item_offsets) &&
         std::ranges::equal(input.repeats, output.repeats, {}, &GridAxis::stride, &GridAxis::stride);
}

}  // namespace

std::vector<GridAxis> repeats_of(std::span<const BatchAxis> axes, std::size_t index) {
  std::vector<GridAxis> repeats;
  for (const BatchAxis& axis : axes)
    repeats.push_back({axis.size, index < axis.strides.size() ? axis.strides.at(index) : 0});
  return repeats;
}

std::uint32_t find_overwritten(const Call& call, const Origins& origins, std::span<const BatchAxis> axes) {
  const auto locate = [&](std::size_t number) -> Located {
    return {view_at(call, number), origins.at(number)->base, listed_offsets(call.lists, number),
            repeats_of(axes, number)};
  };
  const std::size_t operands = info(call.operation).operand_count();
  const bool maps = std::ranges::count(element_by_element, call.operation) > 0;
  std::uint32_t overwritten = 0;
  for (std::size_t output = 0; output < operands; ++output) {
    if (!is_output(call, output) || !origins.at(output)) continue;
    for (std::size_t other = 0; other < view_count(call); ++other) {
      if (!origins.at(other) || origins.at(other)->whole != origins.at(output)->whole ||
          (is_output(call, other) && other >= output)) {
        continue;
      }
      const Located written = locate(output);
      const Located neighbour = locate(other);
      if ((maps && other < operands && is_in_place(neighbour, written)) || !overlap(neighbour, written))
        continue;
      if (is_output(call, other)) {
        refuse(call, output, Fault::overlap,
               fmt::format("overlaps {}, and both are outputs", operand_name(call, other)));
      }
      overwritten |= 1U << other;
    }
  }
  return overwritten;
}

}  // namespace kiln
