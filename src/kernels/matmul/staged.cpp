// The GPU pipeline: a group copies tiles of both factors into local memory while it multiplies earlier ones.
#include <fmt/core.h>

#include "kernels/matmul/repair.hpp"
#include "tile/copy.hpp"
#include "tile/mma.hpp"

namespace kiln::matmul {
namespace {

/// Both factors' registers for one slice of a step: lines for plain arithmetic, or a warp's fragments.
using Slice = std::array<Fragments, 2>;

template <class Visit>
void for_each_register(Slice& slice, Visit visit) {
  for (Fragments& factor : slice) {
    for (std::vector<Values>& part : factor) {
      for (Values& values : part) std::for_each(values.begin(), values.end(), visit);
    }
  }
}

/// Planes are of bfloat16 whatever the product's type.
Type sums_of(const ProductSpec& spec) {
  return spec.strategy.bf16x3 ? spec.type : sum_type(spec.strategy, spec.a.type);
}

/// Multiplies local tiles into the registers, a slice at a time.
class Multiplier {
 public:
  Multiplier(Builder& builder, const ProductSpec& spec, Terms terms)
      : builder_(builder),
        strategy_(spec.strategy),
        terms_(std::move(terms)),
        instruction_(
            matrix_instruction(is_16_bit(spec.a.type) ? spec.a.type : sums_of(spec), spec.narrow_f64)),
        tile_(builder, "sum", sums_of(spec), layout()) {}

  [[nodiscard]] const Tile& tile() const { return tile_; }
  [[nodiscard]] Room room(const Pointer& memory, Index bytes) const {
    return {memory, bytes, is_tensor(), builder_.group_size(), warp_row_, warp_col_};
  }
  [[nodiscard]] int slices() const { return strategy_.tile_k / depth(); }

  [[nodiscard]] Slice load(const LocalTile& a, const LocalTile& b, int slice) const {
    const int k = slice * depth();
    if (is_tensor()) {
      return {load_fragments(builder_, a, instruction_, warp_row_, strategy_.item_m, k),
              load_fragments(builder_, b, instruction_, warp_col_, strategy_.item_n, k)};
    }
    Slice lines;
    for (int line = k; line < k + depth(); ++line) {
      lines[0].push_back(a.line(tile_.layout().rows, strategy_.vector, line));
      lines[1].push_back(b.line(tile_.layout().cols, 0, line));
    }
    return lines;
  }

  void multiply(const Slice& slice) const {
    if (is_tensor()) return multiply_add(builder_, tile_, slice[0], slice[1], terms_, instruction_);
    multiply_add(builder_, tile_, slice[0], slice[1], terms_, strategy_.multiply);
  }

 private:
  [[nodiscard]] bool is_tensor() const { return strategy_.multiply == Multiply::tensor; }

  [[nodiscard]] int depth() const {
    if (is_tensor()) return instruction_.depth();
    return strategy_.multiply == Multiply::dot || strategy_.bf16x3 ? 4 : 1;
  }

  TileLayout layout() {
    const Strategy& s = strategy_;
    if (s.multiply != Multiply::tensor) {
      return interleaved_layout(builder_, builder_.item(), s.tile_m, s.tile_n, s.item_m, s.item_n, s.vector);
    }
    const Value warp = builder_.item() / warp_size;
    warp_row_ = builder_.let("warp_row", warp % (s.tile_m / s.item_m) * s.item_m);
    warp_col_ = builder_.let("warp_col", warp / (s.tile_m / s.item_m) * s.item_n);
    return warp_layout(builder_, warp_row_, warp_col_, s.item_m, s.item_n);
  }

  Builder& builder_;
  const Strategy& strategy_;
  Terms terms_;
  MatrixInstruction instruction_;
  Value warp_row_ = 0;
  Value warp_col_ = 0;
  Tile tile_;
};

/// One factor's ring of local tiles.
struct Stages {
  Stages(const ProductSpec& spec, ViewSlot factor, const Operand& source, const Value& origin,
         const Array& ring)
      : layout(spec.local_layout(factor)),
        memory(
            ring.advanced("b_tiles", factor == view_a ? 0 : spec.ring_bytes(view_a) / bytes_of(layout.type))),
        copy(source, layout, origin, spec.strategy.multiply == Multiply::tensor && streams(source.form())) {}

  [[nodiscard]] LocalTile at(const Value& stage) const {
    return {memory.advanced("tile", stage * layout.size()), layout};
  }

  LocalLayout layout;
  Array memory;
  GroupCopy copy;
};

/// Adds the factors' product over `range` of K to the multiplier's tile. No copy is in flight afterwards.
void sweep(Builder& builder, const Strategy& strategy, const Multiplier& multiplier,
           const std::array<Stages, 2>& factors, const Range& range) {
  const bool asynchronous = strategy.multiply == Multiply::tensor;
  const auto start = [&](const Value& k, const Value& stage, int share, int shares) {
    for (const Stages& factor : factors)
      factor.copy.start(k < range.end, k, factor.at(stage).array, share, shares);
  };
  const auto finish = [&](const Value& k, const Value& stage) {
    for (const Stages& factor : factors) factor.copy.finish(k < range.end, k, factor.at(stage).array);
    if (asynchronous) builder.ptx({"cp.async.commit_group;"});
  };
  const auto await_step = [&](const Value& k, const Value& stage) {
    if (asynchronous) builder.ptx({fmt::format("cp.async.wait_group {};", strategy.stages - 2)});
    for (const Stages& factor : factors) factor.copy.settle(k < range.end, k, factor.at(stage).array);
    builder.barrier();
  };

  const int ahead = std::max(1, strategy.stages - 1);
  builder.loop(
      "stage", 0, ahead, 1,
      [&](const Value& stage) {
        const Value k = builder.let("early_k", range.begin + stage * strategy.tile_k);
        start(k, stage, 0, 1);
        finish(k, stage);
      },
      Builder::rolled);
  await_step(range.begin, 0);
  const Value reading = builder.var("reading", 0);
  const Value filling = builder.var("filling", ahead % strategy.stages);
  const auto load = [&](int slice) {
    return multiplier.load(factors[0].at(reading), factors[1].at(reading), slice);
  };
  Slice carried = load(0);
  Values carriers;
  for_each_register(carried,
                    [&](Value& value) { carriers.push_back(value = builder.var("carried", value)); });

  // Each slice is loaded while the one before it is multiplied, even across the barrier between steps.
  builder.loop(
      "k", range.begin, range.end, strategy.tile_k,
      [&](const Value& k) {
        const Value later = builder.let("later_k", k + ahead * strategy.tile_k);
        const int slices = multiplier.slices();
        const int shares = asynchronous ? std::max(1, slices - 1) : 1;
        Slice current = carried;
        for (int slice = 0; slice < slices; ++slice) {
          if (slice < shares) start(later, filling, slice, shares);
          if (slice + 1 == slices) {
            if (strategy.stages == 1) builder.barrier();
            finish(later, filling);
            builder.assign(filling, reading);
            builder.assign(reading, choose(equal(reading, strategy.stages - 1), 0, reading + 1));
            await_step(k + strategy.tile_k, reading);
          }
          const Slice next = load((slice + 1) % slices);
          multiplier.multiply(current);
          current = next;
        }
        auto carrier = carriers.begin();
        for_each_register(current, [&](const Value& value) { builder.assign(*carrier++, value); });
      },
      Builder::rolled);
  if (!asynchronous) return;
  builder.ptx({"cp.async.wait_all;"});
  builder.barrier();
}

}  // namespace

void generate_staged(Builder& builder, const ProductSpec& spec, std::string_view activations) {
  if (spec.strategy.multiply == Multiply::tensor)
    builder.require(is_double(sums_of(spec)) ? feature_mma_f64 : feature_mma_16);
  const Work work(builder, spec, activations, builder.group());
  builder.return_if(work.is_idle());
  const Placement place = work.placement(true);
  // Over a longer K, c would push the factors out of the cache. The largest complex items lose to a prefetch
  // the last registers that their loop has.
  if (!is_complex(spec.type) || spec.strategy.item_m * spec.strategy.item_n < 1024)
    work.output.prefetch(place, work.k.end - work.k.begin <= 512 / bytes_of(spec.a.type),
                         builder.group_size());
  const Type stored = spec.local_layout(view_a).type;
  const Array ring = Array::allocate(builder, "ring", Space::local, stored,
                                     spec.local_bytes() / bytes_of(stored), LocalLayout::bank_bytes);
  const Operand a = work.factor(view_a);
  const Operand b = work.factor(view_b);
  const Multiplier multiplier(builder, spec, work.terms());
  builder.loop(
      "way", 0, spec.both_ways ? 2 : 1, 1,
      [&](const Value& way) {
        if (spec.both_ways) builder.barrier();
        sweep(builder, spec.strategy, multiplier,
              {Stages(spec, view_a, a.or_if(way > 0, b), place.row, ring),
               Stages(spec, view_b, b.or_if(way > 0, a), place.col, ring)},
              work.k);
      },
      Builder::rolled);
  repair(work, multiplier.tile(), place, work.k);
  work.output.write(converted(builder, multiplier.tile(), spec.type), place,
                    multiplier.room(ring.pointer(), spec.local_bytes()));
}

}  // namespace kiln::matmul
