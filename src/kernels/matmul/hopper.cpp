// The Hopper pipeline. One work-item starts tensor copies into a ring of stages, warpgroups multiply them,
// and memory barriers pass each stage back and forth. A group works through several tiles, so the copies for
// the next one overlap the output of the last.
#include "tile/hopper.hpp"

#include <utility>

#include "kernels/matmul/guard.hpp"
#include "kernels/matmul/repair.hpp"

namespace kiln::matmul {
namespace {

/// One side's position in the ring of stages.
class Ring {
 public:
  Ring(Builder& builder, const ProductSpec& spec)
      : builder_(builder),
        stages_(spec.strategy.stages),
        a_(spec.local_layout(view_a)),
        b_(spec.local_layout(view_b)),
        memory_(Array::allocate(builder, "ring", Space::local, a_.type,
                                (spec.local_bytes() - tensor_map_bytes) / 2, 1024)),
        stage_(builder.var("stage", 0)),
        parity_(builder.var("parity", 0)) {}

  [[nodiscard]] const Value& stage() const { return stage_; }
  [[nodiscard]] const Value& parity() const { return parity_; }
  [[nodiscard]] int stage_bytes() const { return a_.bytes() + b_.bytes(); }
  [[nodiscard]] LocalTile a() const { return {memory_.advanced("a_tile", stage_ * (stage_bytes() / 2)), a_}; }
  [[nodiscard]] LocalTile b() const {
    return {memory_.advanced("b_tile", stage_ * (stage_bytes() / 2) + a_.size()), b_};
  }
  [[nodiscard]] MemoryBarrier filled(const Value& stage) const { return barrier(2 * stage); }
  [[nodiscard]] MemoryBarrier emptied(const Value& stage) const { return barrier(2 * stage + 1); }

  void advance() const {
    builder_.add_to(stage_, 1);
    builder_.when(equal(stage_, stages_), [&] {
      builder_.assign(stage_, 0);
      builder_.assign(parity_, parity_ ^ 1);
    });
  }

 private:
  [[nodiscard]] MemoryBarrier barrier(const Value& number) const {
    return {builder_, memory_.address(stages_ * stage_bytes() / 2 + 4 * number)};
  }

  Builder& builder_;
  int stages_;
  LocalLayout a_;
  LocalLayout b_;
  Array memory_;
  Value stage_;
  Value parity_;
};

Pointer tensor_maps(Builder& builder, bool writable) {
  return Operand(builder, "maps", view_helper, {.type = Type::u32}, writable, writable ? builder.group() : 0)
      .array()
      .pointer();
}

Value map_address(const Pointer& maps, ViewSlot factor) {
  return maps.address(factor * tensor_map_bytes / 4);
}

Value item_stride(Builder& builder, ViewSlot factor) {
  return builder.parameter({Binding::Source::batch_stride, factor, Base::i64, 1,
                            factor == view_a ? "a_batch_stride" : "b_batch_stride"});
}

void write_maps(Builder& builder, const ProductSpec& spec, const Pointer& maps) {
  const Pointer draft =
      builder.array("draft", Space::local, Base::u32, tensor_map_bytes / 4, tensor_map_bytes);
  for (const ViewSlot factor : {view_a, view_b}) {
    const Operand source(builder, factor == view_a ? "a" : "b", factor, factor == view_a ? spec.a : spec.b,
                         false);
    const Value stride = item_stride(builder, factor);
    // There are at least as many works as items.
    write_tensor_map(builder.advance("map", maps, factor * tensor_map_bytes / 4), draft, source,
                     spec.local_layout(factor), choose(equal(stride, 0), 1, work_count(builder)), stride);
  }
  release_tensor_maps(builder);
}

void for_each_work(Builder& builder, const ProductSpec& spec, std::string_view activations,
                   const std::function<void(const Work&)>& body) {
  builder.loop(
      "work", builder.group(), work_count(builder), builder.groups(),
      [&](const Value& number) {
        const Work work(builder, spec, activations, number);
        builder.when(!work.is_idle(), [&] { body(work); });
      },
      Builder::rolled);
}

void produce(Builder& builder, const ProductSpec& spec, const Ring& ring) {
  const Pointer maps = tensor_maps(builder, spec.writes_maps);
  if (spec.writes_maps) write_maps(builder, spec, maps);
  for (const ViewSlot factor : {view_a, view_b}) acquire_tensor_map(builder, map_address(maps, factor));
  for_each_work(builder, spec, {}, [&](const Work& work) {
    const auto item = [&](ViewSlot factor) {
      return choose(equal(item_stride(builder, factor), 0), 0, work.item);
    };
    builder.loop(
        "k", work.k.begin, work.k.end, spec.strategy.tile_k,
        [&](const Value& k) {
          // A new barrier counts as having just completed the other parity, so the first lap does not wait.
          ring.emptied(ring.stage()).wait(ring.parity() ^ 1);
          const MemoryBarrier arrival = ring.filled(ring.stage());
          arrival.expect(ring.stage_bytes());
          copy_tile(ring.a(), map_address(maps, view_a), work.region.row, k, item(view_a), arrival);
          copy_tile(ring.b(), map_address(maps, view_b), work.region.col, k, item(view_b), arrival);
          ring.advance();
        },
        Builder::rolled);
    // The next stage stays empty, as the room that the tile's output passes through.
    ring.emptied(ring.stage()).wait(ring.parity() ^ 1);
    ring.filled(ring.stage()).arrive();
    ring.advance();
  });
}

class Consumer {
 public:
  Consumer(Builder& builder, const ProductSpec& spec, const Ring& ring, const Value& warpgroup)
      : builder_(builder),
        spec_(spec),
        strategy_(spec.strategy),
        ring_(ring),
        row_(builder.let("warpgroup_row",
                         warpgroup % (strategy_.tile_m / strategy_.item_m) * strategy_.item_m)),
        col_(builder.let("warpgroup_col",
                         warpgroup / (strategy_.tile_m / strategy_.item_m) * strategy_.item_n)),
        warp_col_(builder.let("warp_col", col_ + builder.item() % warpgroup_size / warp_size * 16)),
        layout_(warp_layout(builder, row_, warp_col_, strategy_.item_m, 16)) {
    // A warp holds 16 of each 64 columns.
    layout_.cols = {layout_.cols.base, strategy_.item_n / 32, 2, 8, warpgroup_cols};
  }

  void do_work(const Work& work) const {
    const Tile tile(builder_, "sum", spec_.type, layout_);
    const Value nearly_done =
        builder_.let("nearly_done", max(work.k.end - 8 * strategy_.tile_k, work.k.begin));
    const Value held = builder_.var("held", -1);
    builder_.loop(
        "k", work.k.begin, work.k.end, strategy_.tile_k,
        [&](const Value& k) {
          work.output.prefetch(work.placement(false), k >= nearly_done && k < nearly_done + strategy_.tile_k,
                               spec_.workers() * warpgroup_size);
          ring_.filled(ring_.stage()).wait(ring_.parity());
          if (strategy_.bf16x3) {
            multiply_planes(tile, work.terms());
          } else {
            // The products stay in flight, and the stage is held, until the next stage's are issued.
            multiply_in_place(tile);
            release(held, held >= 0);
            builder_.assign(held, ring_.stage());
          }
          ring_.advance();
        },
        Builder::rolled);
    if (!strategy_.bf16x3) {
      Values all;
      for (int col = 0; col < strategy_.item_n; col += warpgroup_cols) {
        const Values some = sums(tile, 0, strategy_.item_m, col, 0);
        all.insert(all.end(), some.begin(), some.end());
      }
      await_chains(builder_, all);
      release(held, held >= 0);
    }
    repair(work, tile, work.placement(false), work.k);
    if (spec_.repairs) meet_warp(builder_);
    ring_.filled(ring_.stage()).wait(ring_.parity());
    work.output.write(tile, work.placement(false),
                      {ring_.a().array.pointer(), ring_.stage_bytes(), true, spec_.workers() * warpgroup_size,
                       row_, warp_col_});
    fence_for_asynchronous(builder_);
    meet_warp(builder_);
    release(ring_.stage(), Value::truth(true));
    ring_.advance();
  }

 private:
  /// The registers of one instruction, in its order.
  static Values sums(const Tile& tile, int row, int rows, int col, int component) {
    Values registers;
    for (int index = 0; index < rows / 2; ++index) {
      registers.push_back(
          tile.at(row / 4 + index / 4 * 2 + index % 2, col / 32 + index / 2 % 2).part(component));
    }
    return registers;
  }

  void release(const Value& stage, const Value& wanted) const {
    builder_.when(wanted && equal(builder_.item() % warp_size, 0), [&] { ring_.emptied(stage).arrive(); });
  }

  void multiply_in_place(const Tile& tile) const {
    const LocalTile a = ring_.a();
    const LocalTile b = ring_.b();
    WarpgroupChain chain(builder_, spec_.a.type);
    for (int k = 0; k < strategy_.tile_k; k += wgmma_depth) {
      for (int col = 0; col < strategy_.item_n; col += warpgroup_cols) {
        chain.add(sums(tile, 0, strategy_.item_m, col, 0), {a, 0, row_, k}, {b, 0, col_ + col, k}, false,
                  false);
      }
    }
    chain.issue(1);
  }

  // Tensor cores truncate as they add, so each stage is summed apart and joins the total by a rounded
  // addition.
  void multiply_planes(const Tile& tile, const Terms& terms) const {
    const LocalTile a = ring_.a();
    const LocalTile b = ring_.b();
    const int rows = strategy_.item_m % 128 == 0 ? 128 : 64;
    for (int row = 0; row < strategy_.item_m; row += rows) {
      for (int col = 0; col < strategy_.item_n; col += warpgroup_cols) {
        for (int component = 0; component < components(spec_.type); ++component) {
          Values partial;
          for (int index = 0; index < rows / 2; ++index)
            partial.push_back(builder_.declare("partial", Base::f32));
          WarpgroupChain chain(builder_, Type::bf16);
          bool first = true;
          for (const Term& term : terms.of_component[component]) {
            for (int k = 0; k < strategy_.tile_k; k += wgmma_depth) {
              chain.add(partial, {a, term.a, row_ + row, k}, {b, term.b, col_ + col, k}, term.negate,
                        std::exchange(first, false));
            }
          }
          chain.issue(0);
          const bool last = row + rows == strategy_.item_m && col + warpgroup_cols == strategy_.item_n &&
                            component + 1 == components(spec_.type);
          release(ring_.stage(), Value::truth(last));
          const Values totals = sums(tile, row, rows, col, component);
          for (std::size_t index = 0; index < totals.size(); ++index)
            builder_.add_to(totals[index], partial[index]);
        }
      }
    }
  }

  Builder& builder_;
  const ProductSpec& spec_;
  const Strategy& strategy_;
  const Ring& ring_;
  Value row_;
  Value col_;
  Value warp_col_;
  TileLayout layout_;
};

}  // namespace

void generate_hopper(Builder& builder, const ProductSpec& spec, std::string_view activations) {
  const int consumers = spec.workers();
  const Ring ring(builder, spec);
  builder.when(equal(builder.item(), 0), [&] {
    builder.loop("each", 0, spec.strategy.stages, 1, [&](const Value& stage) {
      ring.filled(stage).initialise(1);
      ring.emptied(stage).initialise(consumers * warpgroup_size / warp_size);
    });
    fence_for_asynchronous(builder);
  });
  builder.barrier();

  // The shuffle tells the compiler that a warp agrees, which keeps descriptors in its uniform registers.
  const Value warpgroup = builder.declare("warpgroup", Base::i32);
  builder.ptx({.text = "shfl.sync.idx.b32 %0, %1, 0, 31, -1;",
               .written = {warpgroup},
               .read = {builder.item() / warpgroup_size}});
  // The producer gives up registers so that the consumers can have more than an equal share.
  constexpr int producer_registers = 40;
  const int equal_share = 512 / (consumers + 1) / 8 * 8;
  const int consumer_registers = (equal_share * (consumers + 1) - producer_registers) / consumers / 8 * 8;
  builder.when(
      equal(warpgroup, consumers),
      [&] {
        if (consumers > 1) set_registers(builder, producer_registers, false);
        builder.when(equal(builder.item() % warpgroup_size, 0), [&] { produce(builder, spec, ring); });
      },
      [&] {
        if (consumers > 1) set_registers(builder, consumer_registers, true);
        const Consumer consumer(builder, spec, ring, warpgroup);
        for_each_work(builder, spec, activations, [&](const Work& work) { consumer.do_work(work); });
      });
}

void generate(Builder& builder, const PrepareSpec& spec) {
  const ProductSpec& product = spec.product;
  builder.start("matmul_prepare", 1);
  if (spec.clears_guard != 0) clear_guard(builder);
  if (product.strategy.pipeline == Pipeline::hopper) write_maps(builder, product, tensor_maps(builder, true));
}

}  // namespace kiln::matmul
