// The CPU pipeline. A thread packs a block of a into panels that stay in its cache, then sweeps the columns
// of b past them with a tile of wide vectors.
#include "kernels/matmul/repair.hpp"
#include "tile/copy.hpp"

namespace kiln::matmul {
namespace {

/// Panels of item_m rows. Each line of a panel holds its real parts, then its imaginary parts.
class Panels {
 public:
  Panels(Builder& builder, const ProductSpec& spec)
      : builder_(builder),
        strategy_(spec.strategy),
        parts_(components(spec.type)),
        array_(Array::allocate(builder, "panels", Space::local, real_type(spec.type),
                               spec.local_bytes() / bytes_of(real_type(spec.type)), 64)) {}

  void pack(const Operand& a, const Value& row, const Value& rows, const Range& k) const {
    const int run = strategy_.vector;
    const int count =
        a.form().contiguous == Contiguous::cols || a.form().outside != Outside::zero ? run : std::min(run, 4);
    const auto pack_block = [&](const Value& x, const Value& line) {
      const Array block = array_.advanced(
          "block", index(x / strategy_.item_m * strategy_.item_m, line - k.begin) + x % strategy_.item_m);
      read_block(a, builder_.let("block_row", row + x), line, run, count,
                 [&](const Value& i, const Value& j, const Number& elements) {
                   for (int part = 0; part < parts_; ++part)
                     block.store(index(0, j) + part * strategy_.item_m + i, {elements.part(part)});
                 });
    };
    const auto down = [&](const Builder::LoopBody& body) {
      builder_.loop("x", 0, rows, run, body, Builder::rolled);
    };
    const auto across = [&](const Builder::LoopBody& body) {
      builder_.loop("line", k.begin, k.end, count, body, Builder::rolled);
    };
    // The inner loop follows memory.
    if (a.form().contiguous == Contiguous::cols) {
      down([&](const Value& x) { across([&](const Value& line) { pack_block(x, line); }); });
    } else {
      across([&](const Value& line) { down([&](const Value& x) { pack_block(x, line); }); });
    }
  }

  /// Line `k` of the panel that starts at row `x`.
  [[nodiscard]] Line line(const Value& x, const Value& k) const {
    const Array start = array_.advanced("panel_line", index(x, k));
    Line values(parts_);
    for (int part = 0; part < parts_; ++part) {
      for (int row = 0; row < strategy_.item_m; row += strategy_.vector) {
        values[part].push_back(start.load(part * strategy_.item_m + row, strategy_.vector).re);
      }
    }
    return values;
  }

 private:
  [[nodiscard]] Value index(const Value& x, const Value& k) const {
    return x * (strategy_.tile_k * parts_) + k * (strategy_.item_m * parts_);
  }

  Builder& builder_;
  const Strategy& strategy_;
  int parts_;
  Array array_;
};

/// Multiplies the panel at row `x` of the block by the columns from `col`, over `k` within `block`.
void multiply_tile(Builder& builder, const ProductSpec& spec, const Work& work, const Panels& panels,
                   const Operand& b, const Value& x, const Value& col, const Range& block,
                   const Output& output) {
  const Strategy& strategy = spec.strategy;
  const Region region{builder.let("row", work.region.row + x), col, strategy.item_m, strategy.item_n};
  const Range k = nonzero_range(builder, region, block);
  builder.when(!output.c().is_outside(region) && (k.begin < k.end || equal(block.begin, work.k.begin)), [&] {
    const Tile tile(builder, "sum", spec.type,
                    interleaved_layout(builder, 0, strategy.item_m, strategy.item_n, strategy.item_m,
                                       strategy.item_n, strategy.vector));
    // Columns past the edge repeat the last one, and their results are dropped.
    Values cols;
    for (int index = 0; index < strategy.item_n; ++index)
      cols.push_back(builder.let("b_row", convert(min(col + index, b.rows() - 1), Base::i64)));
    // The tile's columns lie too far apart for the hardware to foresee them.
    for (int index = 0; index < strategy.item_n; ++index) {
      output.c().prefetch(region.row, col + index, strategy.item_m);
      output.c().prefetch(region.row + (strategy.item_m - 1), col + index, 1);
    }
    builder.loop(
        "line", convert(k.begin, Base::i64), k.end, 1,
        [&](const Value& line) {
          Line scalars;
          const Line rows = panels.line(x, line - block.begin);
          for (const Value& j : cols)
            append(scalars, 0, b.form().general() ? b.load(j, line) : b.read(j, line), true);
          multiply_add(builder, tile, {rows}, {scalars}, work.terms(), strategy.multiply);
        },
        is_complex(spec.type) ? Builder::rolled : 4);
    const Placement place{region.row, col, region.row, col, strategy.item_m, strategy.item_n};
    repair(work, tile, place, k);
    output.write(tile, place);
  });
}

void do_work(Builder& builder, const ProductSpec& spec, std::string_view activations, const Panels& panels,
             const Value& number) {
  const Strategy& strategy = spec.strategy;
  const Work work(builder, spec, activations, number, builder.integer("tile_rows", integer_tile_rows),
                  builder.integer("tile_cols", integer_tile_cols));
  const Operand a = work.factor(view_a);
  const Operand b = work.factor(view_b);
  const Region& region = work.region;
  const Value rows = builder.let(
      "rows", min(region.rows, divide_up(a.rows() - region.row, strategy.item_m) * strategy.item_m));
  const Value end_col = builder.let("end_col", min(region.col + region.cols, b.rows()));
  // Blocks of K are of equal length, and there is always one, because it applies beta.
  const Value depth = builder.let("depth", max(work.k.end - work.k.begin, 1));
  const Value step = builder.let(
      "step", divide_up(depth, divide_up(depth, strategy.tile_k) * strategy.vector) * strategy.vector);
  builder.loop(
      "k", work.k.begin, choose(work.is_idle(), work.k.begin, work.k.begin + depth), step,
      [&](const Value& k) {
        const Range block{k, builder.let("block_end", min(k + step, work.k.end))};
        panels.pack(a, region.row, rows, block);
        const Output output = work.output.continuing(equal(k, work.k.begin));
        builder.loop(
            "col", region.col, end_col, strategy.item_n,
            [&](const Value& col) {
              builder.loop(
                  "x", 0, rows, strategy.item_m,
                  [&](const Value& x) {
                    multiply_tile(builder, spec, work, panels, b, x, col, block, output);
                  },
                  Builder::rolled);
            },
            Builder::rolled);
      },
      Builder::rolled);
}

}  // namespace

void generate_panels(Builder& builder, const ProductSpec& spec, std::string_view activations) {
  builder.target_cpu(Builder::Lanes::in_order);
  const Panels panels(builder, spec);
  // CPU drivers deal groups to threads in uneven chunks, so the groups draw their work from a counter.
  const Pointer counter =
      builder.buffer({Binding::Source::buffer, view_helper, Base::u32, 1, "counter"}, true);
  // A lone group has no counter, which would cost a small call an event.
  const Value shared = builder.let("shared", builder.groups() > 1);
  const auto draw = [&](const Value& next) {
    return choose(shared, convert(call("atomic_inc", {counter.at(0)}, Base::u32), builder.index_base()),
                  next);
  };
  // Many small units would spend their time contending for it, so each draw is good for several.
  const Value bunch = builder.let("bunch", max(work_count(builder) / (builder.groups() * 8), 1));
  const Value tickets = builder.let("tickets", divide_up(work_count(builder), bunch));
  const Value ticket = builder.var("ticket", draw(0));
  builder.loop_while(ticket < tickets, [&] {
    builder.loop(
        "work", ticket * bunch, min((ticket + 1) * bunch, work_count(builder)), 1,
        [&](const Value& number) { do_work(builder, spec, activations, panels, number); }, Builder::rolled);
    builder.assign(ticket, draw(ticket + 1));
  });
  // Every group draws one blank, and the last of them leaves the counter zero.
  builder.when(shared && equal(ticket, tickets + builder.groups() - 1),
               [&] { builder.run(call("atomic_xchg", {counter.at(0), 0})); });
}

}  // namespace kiln::matmul
