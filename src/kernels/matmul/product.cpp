// What follows from a product's strategy, for both the planner and the pipelines.
#include <fmt/core.h>

#include "kernels/matmul/guard.hpp"
#include "kernels/matmul/work.hpp"
#include "tile/hopper.hpp"

namespace kiln::matmul {

int ProductSpec::tiles_per_group() const {
  return strategy.pipeline == Pipeline::direct || strategy.pipeline == Pipeline::image ? strategy.stages : 1;
}

int ProductSpec::group_size() const {
  if (strategy.pipeline == Pipeline::panels) return 1;
  // One more warpgroup starts the copies.
  if (strategy.pipeline == Pipeline::hopper) return (workers() + 1) * warpgroup_size;
  return workers() * (strategy.multiply == Multiply::tensor ? warp_size : tiles_per_group());
}

LocalLayout ProductSpec::local_layout(ViewSlot factor) const {
  const Form& form = factor == view_a ? a : b;
  const bool tensor = strategy.multiply == Multiply::tensor;
  LocalLayout layout{.type = tensor ? form.type : arithmetic_type(form.type),
                     .extent = factor == view_a ? strategy.tile_m : strategy.tile_n,
                     .depth = strategy.tile_k,
                     .planes = strategy.bf16x3 ? bf16_planes * components(type) : 1,
                     .k_contiguous = tensor && form.contiguous == Contiguous::cols,
                     .in_strips = strategy.pipeline == Pipeline::hopper};
  if (tensor) {
    // What a warp reads from each line in one cycle: 16 bytes for ldmatrix, 4 values of K, or else 32 bytes.
    layout.swizzle = is_16_bit(layout.type) ? 8 : layout.k_contiguous ? 4 : 32 / bytes_of(layout.type);
  } else if (form.contiguous == Contiguous::cols) {
    // Only a copy that transposes writes down the lines.
    layout.padding = std::max<int>(widest_run(layout.type), strategy.vector);
  }
  return layout;
}

Index ProductSpec::ring_bytes(ViewSlot factor) const {
  return round_up(Index{strategy.stages} * local_layout(factor).bytes(), LocalLayout::bank_bytes);
}

Index ProductSpec::local_bytes() const {
  if (strategy.pipeline == Pipeline::panels) return Index{strategy.tile_m} * strategy.tile_k * bytes_of(type);
  if (strategy.pipeline != Pipeline::staged && strategy.pipeline != Pipeline::hopper) return 0;
  // Hopper's memory barriers, and the room in which a tensor map is put together.
  const Index more = strategy.pipeline == Pipeline::hopper
                         ? round_up(16 * strategy.stages, tensor_map_bytes) + tensor_map_bytes
                         : 0;
  return ring_bytes(view_a) + ring_bytes(view_b) + more;
}

void generate(Builder& builder, const ProductSpec& spec, std::string_view activations) {
  builder.start(fmt::format("matmul_{}_{}", name_of(spec.strategy.pipeline), name_of(spec.type)),
                spec.group_size());
  builder.comment(to_string(spec.strategy));
  obey_guard(builder, spec.output.guard);
  switch (spec.strategy.pipeline) {
    case Pipeline::direct:
    case Pipeline::image: return generate_direct(builder, spec, activations);
    case Pipeline::staged: return generate_staged(builder, spec, activations);
    case Pipeline::panels: return generate_panels(builder, spec, activations);
    case Pipeline::hopper: return generate_hopper(builder, spec, activations);
  }
}

}  // namespace kiln::matmul
