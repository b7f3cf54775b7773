// The kernels of the matmul family, as the planner sees them. Both factors are indexed (x, k): `a` is m x k
// and `b` is n x k.
#pragma once

#include "kernels/spec.hpp"
#include "model/form.hpp"
#include "model/strategy.hpp"
#include "tile/array.hpp"
#include "tile/local_tile.hpp"

namespace kiln::matmul {

/// A step's views. Packing reads `view_a` and writes `view_c`, and for a second factor `view_b` and
/// `view_bias`; finishing reads its partial sums as `view_a`.
enum ViewSlot : int { view_a, view_b, view_c, view_bias, view_guard, view_helper, view_slots };
enum ScalarSlot : int { scalar_alpha, scalar_beta };
enum IntegerSlot : int {
  integer_works,    // Tiles, times the splits of K, times the items of the batch.
  integer_splits,   // Partial results go to item * splits + split of c.
  integer_a_lower,  // The diagonals of each factor beyond which it is zero, so that K's range can skip them.
  integer_a_upper,
  integer_b_lower,
  integer_b_upper,
  integer_order,       // See Order.
  integer_tile_rows,   // The panels pipeline's tile, which the planner fits to the problem.
  integer_tile_cols,   //
  integer_row_origin,  // Where c lies in the caller's matrix, for the caller's expression.
  integer_col_origin,
  integer_b_guard,  // Where b's words lie in the guard.
  integer_slots,
};

/// Tiles go in bands of rows, or of columns, forwards or backwards, so that the longest ones can start first.
/// A folded order has only the square tiles of the lower triangle, or by columns those of the upper.
enum Order : int { order_by_cols = 1, order_backwards = 2, order_folded = 4 };

/// bf16x3 products are enqueued beside a plain one. Packing records the factors' range in the guard's words,
/// and each kernel returns at once unless the verdict is its own.
enum class Guard : std::uint8_t { none, if_safe, if_unsafe };
inline constexpr int guard_words_per_factor = 2;

struct OutputSpec {
  Form c;
  Form bias{};  // The first. Any others have c's type, and follow the views of ViewSlot.
  std::uint8_t biases = 0;
  bool positional = false;  // An activation may use the element's row and column.
  bool transposed = false;  // The caller's rows are c's columns.
  ScalarSource alpha = ScalarSource::value;
  ScalarSource beta = ScalarSource::value;
  Guard guard = Guard::none;
  bool prefetches = false;  // Needs feature_ptx.
};

/// c = alpha a transpose(b) + beta c. With bf16x3 the factors are packed planes.
struct ProductSpec {
  Strategy strategy;
  Form a;
  Form b;
  OutputSpec output;
  Type type = Type::f32;  // Of the arithmetic.
  bool narrow_f64 = false;
  /// Each group of the hopper pipeline writes tensor maps of its own, which spares a launch.
  bool writes_maps = false;
  /// The staged pipeline adds the product of the same factors in each other's places, as rank-2k updates do.
  bool both_ways = false;
  bool repairs = false;  // A factor has zeros by its structure. See repair.hpp.

  /// Work-items, warps or warpgroups that share one tile.
  [[nodiscard]] int workers() const {
    return strategy.tile_m / strategy.item_m * (strategy.tile_n / strategy.item_n);
  }
  [[nodiscard]] int group_size() const;
  /// Several small tiles share a group in the pipelines that have no barriers.
  [[nodiscard]] int tiles_per_group() const;
  [[nodiscard]] LocalLayout local_layout(ViewSlot factor) const;
  /// All stages of one factor's local tiles.
  [[nodiscard]] Index ring_bytes(ViewSlot factor) const;
  [[nodiscard]] Index local_bytes() const;
};
void generate(Builder& builder, const ProductSpec& spec, std::string_view activations);

/// c = alpha (the sum of partial results, in order) + beta c. With no splits, this scales c.
struct FinishSpec {
  OutputSpec output;
  std::uint8_t vector = 1;
  std::uint8_t sharers = 1;  // Work-items that add up each run of c between them.
  std::uint8_t runs = 1;     // Runs of c in a group.
  std::uint8_t passes = 1;   // Runs that each work-item does in turn.
};
void generate(Builder& builder, const FinishSpec& spec, std::string_view activations);

enum class Packing : std::uint8_t { dense, planes, image };

/// Copies any view into a column-major matrix whose rows are a multiple of `run`, with zeros beyond the
/// source.
struct PackSpec {
  Form source;
  Type type = Type::f32;  // Of the copy.
  Packing packing = Packing::dense;
  // Each work-item takes `run` rows of `count` columns, `passes` times; a group has `down` x `across` of
  // them.
  std::uint8_t run = 8;
  std::uint8_t count = 4;
  std::uint8_t passes = 1;
  std::uint8_t down = 1;
  std::uint8_t across = 1;

  [[nodiscard]] int tile_rows() const { return run * passes * down; }
  [[nodiscard]] int tile_cols() const { return count * across; }
};
void generate(Builder& builder, const PackSpec& spec);

/// Packs both factors in one launch, whose first `integer_works` groups take `a`. Their groups are of one
/// size.
struct PackBothSpec {
  PackSpec a;
  PackSpec b;
};
void generate(Builder& builder, const PackBothSpec& spec);

/// One work-item clears the guard, and writes the hopper pipeline's two tensor maps into `view_helper`.
struct PrepareSpec {
  ProductSpec product;
  std::uint16_t clears_guard = 0;
};
void generate(Builder& builder, const PrepareSpec& spec);

}  // namespace kiln::matmul
