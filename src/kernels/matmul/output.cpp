#include "kernels/matmul/output.hpp"

#include <fmt/core.h>

#include <numeric>

#include "kernels/matmul/expression.hpp"
#include "model/text.hpp"

namespace kiln::matmul {
namespace {

// A GPU reads this many cells of c before it writes any, so that the reads' latencies overlap.
constexpr int cells_in_flight = 8;

}  // namespace

Output::Output(Builder& builder, const OutputSpec& spec, std::string_view activations, const Value& item,
               const Value& c_item)
    : builder_(builder),
      spec_(spec),
      c_(builder, "c", view_c, spec.c, true, c_item),
      alpha_(read_scalar(builder, "alpha", scalar_alpha, spec.c.type, spec.alpha, item)),
      beta_(read_scalar(builder, "beta", scalar_beta, spec.c.type, spec.beta, item)) {
  for (int index = 0; index < spec.biases; ++index) {
    const Form any{.type = spec.c.type, .contiguous = Contiguous::neither};
    biases_.emplace_back(builder, fmt::format("bias{}", index),
                         index == 0 ? view_bias : view_slots + index - 1, index == 0 ? spec.bias : any, false,
                         item);
  }
  for (const std::string_view expression : split(activations, activation_end)) {
    builder.define(
        fmt::format("{0} activate{1}(const {0} x, const long row, const long col) {{\n"
                    "  return {2};\n}}\n\n",
                    type_name(arithmetic_base(spec.c.type)), activations_++, expression));
  }
}

Output Output::continuing(const Value& first) const {
  Output later = *this;
  later.beta_ = let(builder_, "beta_now", choose(first, beta_, filled(spec_.c.type, 1)));
  return later;
}

Value Output::is_whole(const Placement& place, const Region& region) const {
  const auto owned = [](const Value& at, const Value& origin, const Value& own) {
    return origin.text() == own.text() ? Value::truth(true) : at >= own;
  };
  return owned(region.row, place.row, place.own_row) && owned(region.col, place.col, place.own_col) &&
         c_.is_plain(region);
}

Output::Cell Output::masked(const Placement& place, const Value& row, const Value& col,
                            const Number& sum) const {
  const Value i = builder_.let("i", row);
  const Value j = builder_.let("j", col);
  return {i, j, sum,
          builder_.let("wanted",
                       i >= place.own_row && j >= place.own_col && c_.contains(i, j) && c_.stores(i, j))};
}

Range Output::own_cols(const Placement& place, const Value& row) const {
  const Value begin = builder_.let("begin", max(place.own_col, row - c_.lower()));
  const Value end = choose(row >= place.own_row && row < c_.rows(), min(c_.cols(), row + c_.upper() + 1), 0);
  return {begin, builder_.let("end", max(end, begin))};
}

void Output::prefetch(const Placement& place, const Value& wanted, int members) const {
  if (!spec_.prefetches || spec_.c.contiguous != Contiguous::rows) return;
  const int line = 128 / bytes_of(spec_.c.type);
  const int lines = ceil_div(place.rows, line);
  const auto fetch = [&](const Value& piece) {
    const Value i = builder_.let("i", place.row + piece % lines * line);
    const Value j = builder_.let("j", place.col + piece / lines);
    builder_.when(c_.contains(i, j) && c_.stores(i, j), [&] {
      builder_.ptx({.text = "prefetch.global.L2 [%0];",
                    .read = {c_.array().address(c_.index(i, j))},
                    .touches_memory = false});
    });
  };
  builder_.when(wanted && !is_zero(beta_), [&] {
    builder_.loop("piece", builder_.item(), lines * place.cols, members, fetch, Builder::rolled);
  });
}

Value Output::activated(const Cell& cell, const Value& value) const {
  Values results;
  for (int index = 0; index < value.width(); ++index) {
    Values arguments{lane(value, index), 0, 0};
    if (spec_.positional) {
      arguments[spec_.transposed ? 2 : 1] =
          builder_.integer("row_origin", integer_row_origin) + cell.row + index;
      arguments[spec_.transposed ? 1 : 2] = builder_.integer("col_origin", integer_col_origin) + cell.col;
    }
    for (int step = 0; step < activations_; ++step)
      arguments[0] = call(fmt::format("activate{}", step), arguments);
    results.push_back(arguments[0]);
  }
  return join(results);
}

void Output::update(const std::vector<Cell>& cells) const {
  const auto fetch = [&](const Operand& from, const Cell& cell) {
    const int run = cell.sum.width();
    if (cell.wanted.constant()) return from.load(cell.row, cell.col, run, true);
    if (run == 1 && from.form().diagonal != Diagonal::stored)
      return from.read(cell.row, cell.col, cell.wanted);
    if (run == 1 || (from.form().contiguous == Contiguous::rows && run * components(from.form().type) <= 16))
      return from.load_if(cell.wanted, cell.row, cell.col, run);
    Number value = var(builder_, "old", filled(from.form().type, 0, run));
    builder_.when(cell.wanted, [&] { assign(builder_, value, from.load(cell.row, cell.col, run, true)); });
    return value;
  };
  Numbers results;
  for (const Cell& cell : cells)
    results.push_back(var(builder_, "result", scaled(alpha_, let(builder_, "sum", cell.sum))));
  builder_.when(!is_zero(beta_), [&] {
    Numbers old;
    for (const Cell& cell : cells) old.push_back(fetch(c_, cell));
    for (std::size_t index = 0; index < cells.size(); ++index)
      add_to(builder_, results[index], scaled(beta_, old[index]));
  });
  for (const Operand& bias : biases_) {
    for (std::size_t index = 0; index < cells.size(); ++index)
      add_to(builder_, results[index], fetch(bias, cells[index]));
  }
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const Cell& cell = cells[index];
    Number result = results[index];
    if (activations_ > 0) result.re = activated(cell, result.re);
    if (spec_.c.diagonal == Diagonal::real && !cell.wanted.constant() && result.width() == 1) {
      result = choose(equal(cell.row, cell.col), Number{result.re}, result);
    }
    builder_.when(cell.wanted, [&] { c_.store(cell.row, cell.col, result, true); });
  }
}

void Output::write_runs(const Tile& tile, const Placement& place, bool clipped) const {
  const TileLayout& layout = tile.layout();
  const Value row = builder_.let("first_row", place.row + layout.rows.base);
  const Value col = builder_.let("first_col", place.col + layout.cols.base);
  std::vector<Cell> cells;
  const auto within = [&](const Value& at, const Value& own, const Value& end) {
    return clipped ? builder_.let("within", at >= own && at < end) : Value::truth(true);
  };
  Values rows_wanted;
  for (int i = 0; i < layout.rows.count; i += layout.rows.inner)
    rows_wanted.push_back(within(row + layout.rows.offset(i), place.own_row, c_.rows()));
  for (int j = 0; j < layout.cols.count; ++j) {
    const Value col_wanted = within(col + layout.cols.offset(j), place.own_col, c_.cols());
    for (int bunch = 0; bunch < std::ssize(rows_wanted); ++bunch) {
      cells.push_back({row + bunch * layout.rows.outer_stride, col + layout.cols.offset(j),
                       tile.run(bunch, j), rows_wanted[bunch] && col_wanted});
      if (std::ssize(cells) < cells_in_flight) continue;
      update(cells);
      cells.clear();
    }
  }
  if (!cells.empty()) update(cells);
}

// Registers cannot be indexed, so the tile goes through a private array: loops keep this rare path short.
void Output::write_ragged(const Tile& tile, const Placement& place) const {
  const TileLayout& layout = tile.layout();
  const int run = layout.run();
  const int bunches = layout.rows.count / layout.rows.inner;
  const int runs = bunches * layout.cols.count;
  const Array sums = Array::allocate(builder_, "sums", Space::registers, tile.type(), Index{runs} * run, 64);
  for (int index = 0; index < runs; ++index)
    sums.store(index * run, tile.run(index % bunches, index / bunches));
  const auto row_of = [&](const Value& index) {
    return place.row + layout.rows.base + index % bunches * layout.rows.outer_stride;
  };
  const auto col_of = [&](const Value& index) {
    return place.col + layout.cols.base + layout.cols.offset(index / bunches);
  };

  if (builder_.group_size() > 1) {
    const int together = std::gcd(runs, std::max(1, cells_in_flight / run));
    builder_.loop(
        "first_run", 0, runs, together,
        [&](const Value& first) {
          std::vector<Cell> cells;
          for (int element = 0; element < together * run; ++element) {
            const Value index = first + element / run;
            cells.push_back(masked(place, row_of(index) + element % run, col_of(index),
                                   sums.load(first * run + element)));
          }
          update(cells);
        },
        Builder::rolled);
    return;
  }
  builder_.loop(
      "run", 0, runs, 1,
      [&](const Value& index) {
        const Region region{builder_.let("run_row", row_of(index)), builder_.let("run_col", col_of(index)),
                            run, 1};
        builder_.when(
            is_whole(place, region), [&] { update({{region.row, region.col, sums.load(index * run, run)}}); },
            [&] {
              const Value count =
                  builder_.let("count", choose(c_.is_outside(region) || region.col >= c_.cols(), 0,
                                               min(c_.rows() - region.row, run)));
              builder_.loop(
                  "element", 0, count, 1,
                  [&](const Value& element) {
                    update(
                        {masked(place, region.row + element, region.col, sums.load(index * run + element))});
                  },
                  Builder::rolled);
            });
      },
      Builder::rolled);
}

Value Output::has_whole_runs(const Placement& place, int run) const {
  const Region inside{place.row, place.col,
                      builder_.let("rows_inside", min(c_.rows() - place.row, place.rows)),
                      builder_.let("cols_inside", min(c_.cols() - place.col, place.cols))};
  return builder_.let("whole_runs", equal((place.row | inside.rows) % run, 0) && c_.is_plain(inside));
}

void Output::write(const Tile& tile, const Placement& place) const {
  // On a GPU a predicate costs next to nothing, so edges that fall between runs stay on the fast path.
  const bool clipped = builder_.group_size() > 1;
  builder_.when(
      clipped ? has_whole_runs(place, tile.layout().run())
              : is_whole(place, {place.row, place.col, place.rows, place.cols}),
      [&] { write_runs(tile, place, clipped); }, [&] { write_ragged(tile, place); });
}

void Output::write(const Tile& tile, const Placement& place, const Room& room) const {
  const int run = widest_run(tile.type());
  const bool aligned = spec_.c.aligned >= run && spec_.c.contiguous == Contiguous::rows;
  const int words = bytes_of(tile.type()) / 4;
  const int sums = tile.layout().rows.count * tile.layout().width * tile.layout().cols.count * words;
  // Scaling the sums first frees the compiler to keep them in whichever registers suit plain arithmetic,
  // which also adds up complex planes. Other matrix products have no registers to spare for the scaled
  // copies.
  const bool scale_first = !room.by_warps || (tile.type() == Type::c32 && sums == 128);
  const int most = 32 / words / (sums * (scale_first ? 2 : 1) > 128 ? 2 : 1) / (aligned ? 1 : 2);
  const Exchange exchange(builder_, tile, room, most);
  if (!exchange.fits()) return write(tile, place);
  const Value wide = aligned && exchange.divides_into(run) ? has_whole_runs(place, run) : Value::truth(false);
  Output rest = *this;
  if (scale_first) rest.alpha_ = filled(tile.type(), 1);
  const auto prepare = [&](const Number& sum) {
    return scale_first ? scaled(alpha_, let(builder_, "sum", sum)) : sum;
  };
  exchange.for_each_part(prepare, [&](const Exchange::Take& take) {
    const auto write_cells = [&](const Value& first, int count, int length) {
      std::vector<Cell> cells;
      for (int index = 0; index < count; ++index) {
        const auto [row, col, sum] = take(first + index, length);
        const Value i = builder_.let("i", place.row + row);
        const Value j = builder_.let("j", place.col + col);
        // Many cells share a row, and so all of this test but one comparison.
        const Range own = own_cols(place, i);
        const Base bits = j.base() == Base::i64 ? Base::u64 : Base::u32;
        cells.push_back(
            {i, j, sum,
             builder_.let("wanted", convert(j - own.begin, bits) < convert(own.end - own.begin, bits))});
      }
      rest.update(cells);
    };
    // Where the runs are aligned, only edges go by elements, and short code matters more.
    const int together = aligned ? std::gcd(exchange.elements(), 8) : exchange.elements();
    builder_.when(
        wide, [&] { write_cells(0, exchange.elements() / run, run); },
        [&] {
          builder_.loop(
              "first", 0, exchange.elements(), together,
              [&](const Value& first) { write_cells(first, together, 1); }, Builder::rolled);
        });
  });
}

}  // namespace kiln::matmul
