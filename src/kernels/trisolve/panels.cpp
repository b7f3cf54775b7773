// The CPU solver. One thread holds whole rows of a few columns as vectors, and subtracts all that lies above
// item_m rows before it solves them. It multiplies in place by adding the same terms, from the last row up.
#include "kernels/trisolve/system.hpp"
#include "tile/copy.hpp"

namespace kiln::trisolve {
namespace {

class Solver {
 public:
  Solver(Builder& builder, const TrisolveSpec& spec)
      : builder_(builder),
        s_(spec.strategy),
        multiplies_(spec.multiplies),
        type_(arithmetic_type(spec.b.type)),
        system_(builder, spec),
        rows_(Array::allocate(builder, "rows", Space::local, real_type(type_),
                              spec.local_bytes() / bytes_of(real_type(type_)), 64)) {}

  void solve() const {
    const Value end = builder_.let("end_col", min(system_.col + s_.tile_n, system_.b.cols()));
    builder_.loop(
        "col", system_.col, end, s_.item_n,
        [&](const Value& col) {
          for_each_block([&](const Value& row, const Value& lane) {
            read_block(system_.b.transposed(), col + lane, row, s_.vector, s_.vector,
                       [&](const Value& i, const Value& j, const Number& elements) {
                         store(row + j, lane + i, scaled(system_.alpha, elements));
                       });
          });
          const Value last = (system_.size - 1) / s_.item_m * s_.item_m;
          builder_.loop(
              "step", 0, system_.size, s_.item_m,
              [&](const Value& step) { take_step(multiplies_ ? builder_.let("rising", last - step) : step); },
              Builder::rolled);
          for_each_block([&](const Value& row, const Value& lane) { write_block(row, col, lane); });
        },
        Builder::rolled);
  }

 private:
  void for_each_block(const std::function<void(const Value&, const Value&)>& body) const {
    builder_.loop(
        "lane", 0, s_.item_n, s_.vector,
        [&](const Value& lane) {
          builder_.loop(
              "row", 0, system_.size, s_.vector, [&](const Value& row) { body(row, lane); }, Builder::rolled);
        },
        Builder::rolled);
  }

  [[nodiscard]] Value index(const Value& row, int part, const Value& lane) const {
    return (row * components(type_) + part) * s_.item_n + lane;
  }

  [[nodiscard]] Number load(const Value& row, const Value& lane, int run) const {
    return {rows_.load(index(row, 0, lane), run).re,
            is_complex(type_) ? rows_.load(index(row, 1, lane), run).re : Value()};
  }

  void store(const Value& row, const Value& lane, const Number& value) const {
    for (int part = 0; part < components(type_); ++part)
      rows_.store(index(row, part, lane), {value.part(part)});
  }

  [[nodiscard]] Numbers load_row(const Value& row) const {
    Numbers runs;
    for (int lane = 0; lane < s_.item_n; lane += s_.vector) runs.push_back(load(row, lane, s_.vector));
    return runs;
  }

  void take_step(const Value& step) const {
    // Rows past the end repeat the last one, and are not stored.
    Values rows;
    std::vector<Numbers> x(s_.item_m);
    for (int row = 0; row < s_.item_m; ++row) {
      rows.push_back(builder_.let("row", convert(system_.row(min(step + row, system_.size - 1)), Base::i64)));
      for (const Number& own : load_row(rows[row]))
        x[row].push_back(
            var(builder_, "x", multiplies_ ? scaled(system_.a.read(rows[row], rows[row]), own) : own));
    }
    const auto add_term = [&](int row, const Value& col, const Numbers& above) {
      builder_.when(system_.off_diagonal.stores(rows[row], col), [&] {
        const Number a = system_.off_diagonal.read(rows[row], col);
        for (std::size_t index = 0; index < above.size(); ++index)
          add_product(builder_, x[row][index], multiplies_ ? a : -a, above[index]);
      });
    };
    builder_.loop(
        "earlier", convert(0, Base::i64), step, 1,
        [&](const Value& earlier) {
          const Value col = builder_.let("a_col", system_.row(earlier));
          const Numbers above = load_row(col);
          for (int row = 0; row < s_.item_m; ++row) add_term(row, col, above);
        },
        Builder::rolled);
    for (int turn = 0; turn < s_.item_m; ++turn) {
      const int row = multiplies_ ? s_.item_m - 1 - turn : turn;
      builder_.when(step + row < system_.size, [&] {
        for (int above = 0; above < row; ++above)
          add_term(row, rows[above], multiplies_ ? load_row(rows[above]) : x[above]);
        const Number pivot = multiplies_ ? Number() : system_.a.read(rows[row], rows[row]);
        for (std::size_t index = 0; index < x[row].size(); ++index) {
          if (!multiplies_) assign(builder_, x[row][index], divide(builder_, x[row][index], pivot));
          store(rows[row], static_cast<Index>(index) * s_.vector, x[row][index]);
        }
      });
    }
  }

  void write_block(const Value& row, const Value& col, const Value& lane) const {
    const Operand& b = system_.b;
    builder_.when(
        b.is_plain({row, col + lane, s_.vector, s_.vector}),
        [&] {
          Numbers lines;
          for (int line = 0; line < s_.vector; ++line) lines.push_back(load(row + line, lane, s_.vector));
          const bool by_cols = b.form().contiguous == Contiguous::cols;
          if (!by_cols) lines = transpose(builder_, lines);
          for (int line = 0; line < s_.vector; ++line) {
            if (by_cols) b.transposed().store(col + lane, row + line, lines[line]);
            if (!by_cols) b.store(row, col + lane + line, lines[line]);
          }
        },
        [&] {
          builder_.loop(
              "j", lane, min(lane + s_.vector, b.cols() - col), 1,
              [&](const Value& j) {
                builder_.loop(
                    "i", row, min(row + s_.vector, system_.size), 1,
                    [&](const Value& i) { b.store(i, col + j, load(i, j, 1)); }, Builder::rolled);
              },
              Builder::rolled);
        });
  }

  Builder& builder_;
  const Strategy& s_;
  bool multiplies_;
  Type type_;
  System system_;
  Array rows_;
};

}  // namespace

void solve_by_vectors(Builder& builder, const TrisolveSpec& spec) {
  builder.target_cpu(Builder::Lanes::in_order);
  Solver(builder, spec).solve();
}

}  // namespace kiln::trisolve
