// One unit of a product's work: a tile of one batch item, over a stretch of K. All pipelines share it.
#pragma once

#include "kernels/matmul/output.hpp"

namespace kiln::matmul {

/// The values of K within `range` for which neither factor is zero all over `region` of c.
Range nonzero_range(Builder& builder, const Region& region, const Range& range);

class Work {
 public:
  /// Unit `number`, for tiles of `tile_rows` x `tile_cols`.
  Work(Builder& builder, const ProductSpec& spec, std::string_view activations, const Value& number,
       const Value& tile_rows, const Value& tile_cols);
  Work(Builder& builder, const ProductSpec& spec, std::string_view activations, const Value& number)
      : Work(builder, spec, activations, number, spec.strategy.tile_m, spec.strategy.tile_n) {}

  /// The factor as stored: conjugation is left to `terms`.
  [[nodiscard]] Operand factor(ViewSlot slot) const;
  [[nodiscard]] Terms terms() const;
  /// One element of a factor, conjugated if its form is.
  [[nodiscard]] Number element(ViewSlot slot, const Value& x, const Value& line) const;
  /// The pipeline multiplies whole steps, so it may reach this far when it is given `range` of K.
  [[nodiscard]] Value end_of_steps(const Range& range) const;
  [[nodiscard]] const ProductSpec& spec() const { return spec_; }
  /// The tile where it stands, or moved back from the far edges so that its factors need no masks.
  [[nodiscard]] Placement placement(bool moved_inside) const;
  /// c stores none of the tile.
  [[nodiscard]] Value is_idle() const { return output.c().is_outside(region); }

 private:
  Builder& builder_;
  const ProductSpec& spec_;
  Value tiles_down_;
  Value tiles_across_;
  Value tiles_;
  Value c_item_;

 public:
  Value item;
  Output output;
  Region region;
  Range k;  // It begins at a multiple of the strategy's step.
};

Value work_count(Builder& builder);

void generate_direct(Builder& builder, const ProductSpec& spec, std::string_view activations);
void generate_staged(Builder& builder, const ProductSpec& spec, std::string_view activations);
void generate_panels(Builder& builder, const ProductSpec& spec, std::string_view activations);
void generate_hopper(Builder& builder, const ProductSpec& spec, std::string_view activations);

}  // namespace kiln::matmul
