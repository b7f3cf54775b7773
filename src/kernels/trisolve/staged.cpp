// The GPU solver. The group holds its part of b in registers and takes a in strips of tile_k columns. For
// each strip, one work-item for each column solves the strip's rows, and then those that hold later rows
// subtract.
#include "kernels/trisolve/system.hpp"
#include "tile/mma.hpp"

namespace kiln::trisolve {
namespace {

class Solver {
 public:
  Solver(Builder& builder, const TrisolveSpec& spec)
      : builder_(builder),
        spec_(spec),
        s_(spec.strategy),
        type_(arithmetic_type(spec.b.type)),
        system_(builder, spec),
        strip_pitch_(s_.tile_m + spec.padding()),
        rows_pitch_(s_.tile_n + spec.padding()),
        strip_(Array::allocate(builder, "strip", Space::local, type_, Index{strip_pitch_} * s_.tile_k)),
        rows_(Array::allocate(builder, "rows", Space::local, type_, Index{rows_pitch_} * s_.tile_k)),
        inverses_(Array::allocate(builder, "inverses", Space::local, type_, s_.tile_k)),
        worker_(builder.let("worker", builder.item() / spec.worker_size())),
        my_row_(builder.let("my_row", worker_ / (s_.tile_n / s_.item_n) * s_.item_m)),
        my_col_(builder.let("my_col", worker_ % (s_.tile_n / s_.item_n) * s_.item_n)),
        strip_in_flight_(
            zeroed_vars(builder, "in_flight", type_, s_.tile_m * s_.tile_k / builder.group_size())),
        inverse_in_flight_(var(builder, "next_inverse", filled(type_, 0))),
        x_(builder, "x", sum_type(s_, spec.b.type),
           is_tensor() ? warp_layout(builder, my_col_, my_row_, s_.item_n, s_.item_m)
                       : TileLayout{{my_col_}, {my_row_, s_.item_m}, s_.item_n}) {}

  void solve() const {
    fetch_strip(0);
    load_sides();
    invert_pivot(0);
    builder_.loop(
        "start", 0, system_.size, s_.tile_k,
        [&](const Value& start) {
          builder_.barrier();
          deposit_strip(start);
          builder_.barrier();

          invert_pivot(start + s_.tile_k);
          fetch_strip(start + s_.tile_k);
          builder_.when(builder_.item() < s_.tile_n, [&] { solve_column(start); });
          builder_.barrier(true);
          write_rows(start);
          builder_.when(my_row_ >= start + s_.tile_k && my_row_ < system_.size, [&] { subtract(start); });
        },
        Builder::rolled);
  }

 private:
  [[nodiscard]] bool is_tensor() const { return s_.multiply == Multiply::tensor; }

  /// Visits each of the registers, with its row and first column in the group's part of b.
  void for_each_held(const std::function<void(const Number&, const Value&, const Value&)>& visit) const {
    const TileLayout& layout = x_.layout();
    for (int line = 0; line < layout.cols.count; ++line) {
      for (int along = 0; along < layout.rows.count; ++along)
        visit(x_.at(along, line), layout.cols.base + layout.cols.offset(line),
              layout.rows.base + layout.rows.offset(along));
    }
  }

  void load_sides() const {
    const Value col = builder_.let("col", system_.col + my_col_);
    const auto by_blocks = [&] {
      const Value backwards = builder_.let("backwards", system_.direction < 0);
      const Value top =
          builder_.let("top", choose(backwards, system_.row(my_row_ + (s_.item_m - 1)), my_row_));
      const Numbers lines = system_.b.transposed().load_block(col, top, s_.item_n, s_.item_m, true);
      for (int row = 0; row < s_.item_m; ++row)
        assign(builder_, x_.at(0, row),
               scaled(system_.alpha,
                      let(builder_, "side", choose(backwards, lines[s_.item_m - 1 - row], lines[row]))));
    };
    const auto by_elements = [&] {
      for_each_held([&](const Number& held, const Value& row, const Value& first) {
        Numbers elements;
        for (int j = 0; j < held.width(); ++j) {
          const Value at = system_.col + first + j;
          elements.push_back(system_.b.read(system_.row(row), at, system_.b.contains(row, at)));
        }
        assign(builder_, held,
               convert(scaled(system_.alpha, let(builder_, "side", join(elements))), x_.type()));
      });
    };
    builder_.when(is_tensor() ? Value::truth(false)
                              : system_.b.contains(my_row_ + (s_.item_m - 1), col + (s_.item_n - 1)),
                  by_blocks, by_elements);
  }

  /// Visits the row and the column, within a strip, of each element that this work-item fetches. It may pass
  /// over rows before `start`.
  void for_each_fetched(const Value& start,
                        const std::function<void(const Number&, const Value&, const Value&)>& visit) const {
    const bool by_cols = spec_.a.contiguous == Contiguous::cols;
    const int length = by_cols ? s_.tile_k : s_.tile_m;
    // Intel's compiler gets a portable kernel with these conditions wrong.
    const bool skips = by_cols && is_tensor();
    for (int index = 0; index < std::ssize(strip_in_flight_); ++index) {
      const int first = index * builder_.group_size();
      const Value along = builder_.item() % length + first % length;
      const Value line = builder_.item() / length + first / length;
      builder_.when(skips ? start < (first + builder_.group_size()) / length : Value::truth(true),
                    [&] { visit(strip_in_flight_[index], by_cols ? line : along, by_cols ? along : line); });
    }
  }

  void fetch_strip(const Value& start) const {
    // Places that nothing will use repeat an element below the diagonal, which is cheaper than masking them.
    const auto fetch = [&] {
      for_each_fetched(start, [&](const Number& element, const Value& row, const Value& col) {
        const Value below = builder_.let("below", max(min(row, system_.size - 1), 1));
        assign(builder_, element,
               system_.off_diagonal.read(system_.row(below), system_.row(min(start + col, below - 1))));
      });
    };
    const bool one_row_each = spec_.a.contiguous != Contiguous::cols && builder_.group_size() >= s_.tile_m;
    builder_.when(start + 1 < system_.size &&
                      (one_row_each ? builder_.item() % s_.tile_m >= start : Value::truth(true)),
                  fetch);
  }

  /// The last work-items invert the pivots, since the first ones are busy solving.
  [[nodiscard]] Value my_pivot() const { return builder_.item() - (builder_.group_size() - s_.tile_k); }

  /// Multiplying by the inverse keeps division out of the chain. Zero stands for one that is not normal.
  void invert_pivot(const Value& start) const {
    builder_.when(my_pivot() >= 0, [&] {
      const Value row = builder_.let("pivot_row", system_.row(min(start + my_pivot(), system_.size - 1)));
      const Number inverse =
          let(builder_, "inverse", divide(builder_, filled(type_, 1), system_.a.read(row, row)));
      const Number size = inverse.map([](const Value& part) { return call("fabs", {part}); });
      const Value normal = call("isnormal", {size.complex() ? size.re + size.im : size.re}, Base::boolean);
      assign(builder_, inverse_in_flight_, choose(normal, inverse, filled(type_, 0)));
    });
  }

  void deposit_strip(const Value& start) const {
    for_each_fetched(start, [&](const Number& element, const Value& row, const Value& col) {
      strip_.store(col * strip_pitch_ + row, -element, true);
    });
    builder_.when(my_pivot() >= 0, [&] { inverses_.store(my_pivot(), inverse_in_flight_, true); });
    builder_.when(my_row_ >= start && my_row_ < start + s_.tile_k, [&] {
      for_each_held([&](const Number& held, const Value& row, const Value& col) {
        rows_.store((row - start) * rows_pitch_ + col, convert(held, type_), true);
      });
    });
  }

  /// Elements [first, end) of `line`, loaded in runs. Earlier ones are left empty.
  [[nodiscard]] Numbers load_line(const Array& line, int offset, int first, int end) const {
    const int run = std::min(end, widest_run(type_));
    Numbers elements(end);
    for (int row = first / run * run; row < end; row += run) {
      const Number loaded = line.load(offset + row, run, true);
      for (int index = 0; index < run; ++index) elements[row + index] = lanes(loaded, index, 1);
    }
    return elements;
  }

  /// A zero beyond the band must not meet an unknown that is not finite.
  void add_term(const Value& distance, const Number& target, const Number& a, const Number& x) const {
    builder_.when(system_.reaches(distance), [&] { add_product(builder_, target, a, x); });
  }

  void solve_column(const Value& start) const {
    const Array column = rows_.advanced("column", builder_.item());
    const Array block = strip_.advanced("block", start);
    const Numbers inverses = load_line(inverses_, 0, 0, s_.tile_k);
    Value extreme = Value::truth(false);
    for (const Number& inverse : inverses) extreme = extreme || is_zero(inverse);
    if (is_complex(type_)) extreme = builder_.var("extreme", convert(extreme, Base::i32));
    const auto in_registers = [&] {
      Numbers x;
      for (int row = 0; row < s_.tile_k; ++row)
        x.push_back(var(builder_, "unknown", column.load(row * rows_pitch_, 1, true)));
      for (int row = 0; row < s_.tile_k; ++row) {
        assign(builder_, x[row], inverses[row] * x[row]);
        const Numbers line = load_line(block, row * strip_pitch_, row + 1, s_.tile_k);
        for (int below = row + 1; below < s_.tile_k; ++below)
          add_term(below - row, x[below], line[below], x[row]);
      }
      if (is_complex(type_)) {
        // The terms of a complex product with an inverse can overflow where the quotient does not.
        const Value total = builder_.var("total", x[0].re + x[0].im);
        for (int row = 1; row < s_.tile_k; ++row) builder_.add_to(total, x[row].re + x[row].im);
        builder_.assign(extreme, !call("isfinite", {total}, Base::boolean));
      }
      builder_.when(is_complex(type_) ? equal(extreme, 0) : Value::truth(true), [&] {
        for (int row = 0; row < s_.tile_k; ++row) column.store(row * rows_pitch_, x[row], true);
      });
    };
    const auto by_division = [&] {
      builder_.loop(
          "row", 0, min(system_.size - start, s_.tile_k), 1,
          [&](const Value& row) {
            const Number x = var(builder_, "unknown", column.load(row * rows_pitch_, 1, true));
            builder_.loop(
                "above", 0, row, 1,
                [&](const Value& above) {
                  add_term(row - above, x, block.load(above * strip_pitch_ + row, 1, true),
                           column.load(above * rows_pitch_, 1, true));
                },
                Builder::rolled);
            column.store(
                row * rows_pitch_,
                divide(builder_, x, system_.a.read(system_.row(start + row), system_.row(start + row))),
                true);
          },
          Builder::rolled);
    };
    if (!is_complex(type_)) return builder_.when(extreme, by_division, in_registers);
    builder_.when(equal(extreme, 0), in_registers);
    builder_.when(unequal(extreme, 0), by_division);
  }

  void subtract_by_warps() const {
    builder_.require(feature_mma_f64);
    const MatrixInstruction instruction = matrix_instruction(x_.type(), spec_.narrow_f64);
    const auto lines_of = [&](const Array& array, int extent, int pitch) {
      return LocalTile{array,
                       {.type = type_, .extent = extent, .depth = s_.tile_k, .padding = pitch - extent}};
    };
    for (int k = 0; k < s_.tile_k; k += instruction.depth()) {
      const Fragments solved = load_fragments(builder_, lines_of(rows_, s_.tile_n, rows_pitch_), instruction,
                                              my_col_, s_.item_n, k);
      const Fragments factors = load_fragments(builder_, lines_of(strip_, s_.tile_m, strip_pitch_),
                                               instruction, my_row_, s_.item_m, k);
      multiply_add(builder_, x_, solved, factors, {x_.type(), false, false, false}, instruction);
    }
  }

  void subtract(const Value& start) const {
    if (is_tensor()) return subtract_by_warps();
    builder_.loop(
        "above", 0, s_.tile_k, 1,
        [&](const Value& above) {
          const Number x = rows_.advanced("solved", my_col_).load(above * rows_pitch_, s_.item_n, true);
          const Numbers line = load_line(
              strip_.advanced("my_line", my_row_).advanced("line", above * strip_pitch_), 0, 0, s_.item_m);
          for (int row = 0; row < s_.item_m; ++row)
            add_term(my_row_ + row - (start + above), x_.at(0, row), line[row], x);
        },
        std::min<int>(s_.tile_k, 8));
  }

  void write_rows(const Value& start) const {
    const bool by_cols = spec_.b.contiguous == Contiguous::cols;
    for (int first = 0; first < s_.tile_k * s_.tile_n; first += builder_.group_size()) {
      const Value element = builder_.item() + first;
      const Value row = builder_.let("row", by_cols ? element / s_.tile_n : element % s_.tile_k);
      const Value col = builder_.let("col", by_cols ? element % s_.tile_n : element / s_.tile_k);
      builder_.when(element < s_.tile_k * s_.tile_n && system_.b.contains(start + row, system_.col + col),
                    [&] {
                      system_.b.store(system_.row(start + row), system_.col + col,
                                      rows_.load(row * rows_pitch_ + col, 1, true));
                    });
    }
  }

  Builder& builder_;
  const TrisolveSpec& spec_;
  const Strategy& s_;
  Type type_;
  System system_;
  int strip_pitch_;
  int rows_pitch_;
  Array strip_;  // What lies below the diagonal, negated.
  Array rows_;   // The strip's rows of b, and then of the solution.
  Array inverses_;
  Value worker_;  // A work-item, or with tensor cores a warp.
  Value my_row_;
  Value my_col_;
  Numbers strip_in_flight_;
  Number inverse_in_flight_;
  Tile x_;  // Its rows are the columns of b.
};

}  // namespace

void solve_staged(Builder& builder, const TrisolveSpec& spec) { Solver(builder, spec).solve(); }

}  // namespace kiln::trisolve
