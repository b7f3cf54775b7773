// What a strategy needs around its kernel for one product: packed factors and partial results.
#pragma once

#include "plan/level3/product.hpp"

namespace kiln {

/// Products are cut into parts that fit the scratch limit, but no extent is cut below this.
inline constexpr Index smallest_part = 64;

struct Route {
  Route(const Planner& planner, const Product& product, const Strategy& strategy);

  /// The kernel, with the forms that it sees after packing.
  matmul::ProductSpec spec;
  bool pack_a = false;
  bool pack_b = false;
  /// Both factors are the same matrix, so one packed copy serves.
  bool pack_once = false;
  /// The kernel cannot apply the output stage itself, even if K is not split.
  bool needs_partials = false;
  /// Pairs of tensor maps: one for each group if the kernel writes them, else one for all.
  Index map_pairs = 0;

  /// What the route takes for a product of this size, with K unsplit.
  [[nodiscard]] Index scratch_bytes(Index m, Index n, Index k, Index a_items, Index b_items,
                                    Index items) const;
  [[nodiscard]] Index scratch_bytes(const Product& product) const;
  [[nodiscard]] bool fits(const Planner& planner, const Product& product) const;
  /// Whether the smallest parts that the product can be cut into would fit.
  [[nodiscard]] bool can_fit(const Planner& planner, const Product& product) const;
};

/// How a strategy's kernel would get a factor, given scratch enough.
struct Supply {
  enum class Packing : std::uint8_t { none, helps, required };

  Supply(const Device& device, const Product& product, const Strategy& strategy, matmul::ViewSlot factor);

  Form form;        // Where it lies.
  bool on_sectors;  // Its lines start on the 32-byte sectors that a GPU's cache moves.
  Packing packing;
};

/// Whether only the tiles of c's triangle are launched. See matmul::Order.
bool folds(const Product& product, const Strategy& strategy);
/// If so, a hopper kernel's groups each work through several. Unequal tiles are left to the GPU to share out.
bool has_equal_tiles(const Product& product, const Strategy& strategy);

/// The scratch for one partial result of an m x n product.
Index partial_bytes(Type type, Index m, Index n);
/// Partial results and packed factors have columns that are a multiple of this long.
inline constexpr Index padded_run = 16;

/// The distance between the lines of a packed factor that are `length` long.
Index packed_line(const Strategy& strategy, Index length);
Index image_width(const Strategy& strategy, Index extent, matmul::ViewSlot factor);

/// The 32-bit registers that one work-item needs for its sums.
constexpr int sum_registers(const Strategy& strategy, Type type, int sharers) {
  return strategy.item_m * strategy.item_n * (bytes_of(type) / 4) / sharers;
}

/// Before sm_90, FP64 tensor cores have only the small instruction.
inline bool has_narrow_f64(const Device& device) { return device.nvidia_architecture < 90; }

/// Why `strategy` cannot compute `product` on the planner's device, or nothing.
std::string_view matmul_objection(const Planner& planner, const Product& product, const Strategy& strategy);

/// The rows that a strategy's kernel writes with one aligned access.
int output_run(const Device& device, const Strategy& strategy, Type type);
/// The output stage's spec, for a kernel that writes runs of `run` rows.
matmul::OutputSpec output_spec(const Product& product, int run);

}  // namespace kiln
