#include "kernels/trisolve.hpp"

#include <fmt/core.h>

#include "tile/copy.hpp"
#include "tile/tile.hpp"

namespace kiln {
namespace {

/// The system in the order of solving: an upper triangle is a lower one read backwards.
struct System {
  System(Builder& builder, const TrisolveSpec& spec)
      : tiles(builder.let("tiles", divide_up(builder.parameter({Binding::Source::cols, 1,
                                                                builder.index_base(), 1, "b_cols"}),
                                             spec.strategy.tile_n))),
        item(builder.let("item", builder.group() / tiles)),
        col(builder.let("first_col", (builder.group() - item * tiles) * spec.strategy.tile_n)),
        a(builder, "a", 0, spec.a, false, item),
        b(builder, "b", 1, spec.b, true, item),
        alpha(read_scalar(builder, "alpha", 0, spec.b.type, ScalarSource::value)),
        size(b.rows()),
        first_row(builder.let("first_row", builder.integer("upper", 0) * (size - 1))),
        direction(builder.let("direction", 1 - 2 * builder.integer("upper", 0))) {}

  [[nodiscard]] Value row(const Value& step) const { return first_row + direction * step; }

  Value tiles;
  Value item;
  Value col;
  Operand a;
  Operand b;
  Number alpha;
  Value size;
  Value first_row;
  Value direction;
};

/// target += a * x, as fused multiply-adds.
void add_product(Builder& builder, const Number& target, const Number& a, const Number& x) {
  if (!target.complex()) return builder.assign(target.re, a.re * x.re + target.re);
  builder.assign(target.re, a.im * -x.im + (a.re * x.re + target.re));
  builder.assign(target.im, a.im * x.re + (a.re * x.im + target.im));
}

/// Work-items hold item_m rows each. In turn they solve theirs and publish them, and those below subtract.
class StagedSolver {
 public:
  StagedSolver(Builder& builder, const TrisolveSpec& spec)
      : builder_(builder),
        spec_(spec),
        s_(spec.strategy),
        type_(arithmetic_type(spec.b.type)),
        system_(builder, spec),
        pitch_(s_.tile_m + widest_run(type_)),
        strip_(Array::allocate(builder, "strip", Space::local, type_, Index{pitch_} * s_.tile_k)),
        inverses_(Array::allocate(builder, "inverses", Space::local, type_, s_.tile_k)),
        solved_(Array::allocate(builder, "solved", Space::local, type_, Index{s_.tile_k} * solved_pitch())),
        extreme_(builder.array("extreme", Space::local, Base::i32, 1)),
        my_row_(builder.let("my_row", builder.item() / (s_.tile_n / s_.item_n) * s_.item_m)),
        my_col_(builder.let("my_col", builder.item() % (s_.tile_n / s_.item_n) * s_.item_n)) {}

  void solve() {
    for (int index = 0; index < s_.tile_m * s_.tile_k / builder_.group_size(); ++index) {
      in_flight_.push_back(var(builder_, "in_flight", filled(type_, 0)));
    }
    fetch_strip(0);
    for (int row = 0; row < s_.item_m; ++row) {
      Numbers elements;
      for (int col = 0; col < s_.item_n; ++col) {
        const Value j = system_.col + my_col_ + col;
        elements.push_back(system_.b.read(system_.row(my_row_ + row), j,
                                          my_row_ + row < system_.size && j < system_.b.cols()));
      }
      x_.push_back(var(builder_, "x", scaled(system_.alpha, let(builder_, "b_row", join(elements)))));
    }
    builder_.loop(
        "strip_start", 0, system_.size, s_.tile_k,
        [&](const Value& start) {
          deposit_strip();
          fetch_strip(start + s_.tile_k);
          builder_.barrier();
          invert_diagonal(start);
          builder_.barrier();
          const Value extreme = builder_.let("is_extreme", unequal(extreme_[0], 0));
          builder_.loop(
              "step", start, min(start + s_.tile_k, system_.size), s_.item_m,
              [&](const Value& step) { take_step(step, builder_.let("in_strip", step - start), extreme); },
              Builder::rolled);
          write_strip(start);
          builder_.barrier();
        },
        Builder::rolled);
  }

 private:
  [[nodiscard]] int solved_pitch() const { return s_.tile_n + std::max<int>(s_.item_n, widest_run(type_)); }

  /// The row and the column within a strip of this work-item's element `index`.
  [[nodiscard]] std::pair<Value, Value> strip_place(std::size_t index) const {
    const Value element = builder_.item() + static_cast<Index>(index) * builder_.group_size();
    if (spec_.a.contiguous == Contiguous::cols) return {element / s_.tile_k, element % s_.tile_k};
    return {element % s_.tile_m, element / s_.tile_m};
  }

  void fetch_strip(const Value& start) const {
    for (std::size_t index = 0; index < in_flight_.size(); ++index) {
      const auto [row, col] = strip_place(index);
      assign(builder_, in_flight_[index],
             system_.a.read(system_.row(row), system_.row(start + col),
                            row < system_.size && start + col <= row));
    }
  }

  void deposit_strip() const {
    for (std::size_t index = 0; index < in_flight_.size(); ++index) {
      const auto [row, col] = strip_place(index);
      strip_.store(col * pitch_ + row, -in_flight_[index], true);
    }
    builder_.when(equal(builder_.item(), 0), [&] { builder_.assign(extreme_[0], 0); });
  }

  void invert_diagonal(const Value& start) const {
    builder_.loop(
        "diagonal", builder_.item(), s_.tile_k, builder_.group_size(),
        [&](const Value& col) {
          const Number pivot =
              let(builder_, "pivot",
                  choose(start + col < system_.size, -strip_.load(col * pitch_ + start + col, 1, true),
                         filled(type_, 1)));
          const Number inverse = let(builder_, "inverse", divide(builder_, filled(type_, 1), pivot));
          inverses_.store(col, inverse, true);
          const Number size = inverse.map([](const Value& part) { return call("fabs", {part}); });
          builder_.when(!call("isnormal", {size.complex() ? size.re + size.im : size.re}, Base::boolean),
                        [&] {
                          builder_.run(call("atomic_or", {extreme_.at(0), 1}));
                        });
        },
        Builder::rolled);
  }

  /// Multiplying by the inverse keeps division's latency out of the chain.
  void solve_own_rows(const Array& lines, const Array& inverses, bool by_inverse) const {
    for (int row = 0; row < s_.item_m; ++row) {
      const Numbers line = load_line(lines, row);
      assign(builder_, x_[row],
             by_inverse ? inverses.load(row, 1, true) * x_[row] : divide(builder_, x_[row], -line[row]));
      for (int below = row + 1; below < s_.item_m; ++below)
        add_product(builder_, x_[below], line[below], x_[row]);
    }
  }

  /// This work-item's rows of one column of the strip.
  [[nodiscard]] Numbers load_line(const Array& lines, int line) const {
    const int run = std::min<int>(s_.item_m, widest_run(type_));
    Numbers elements;
    for (int row = 0; row < s_.item_m; row += run) {
      const Number loaded = lines.load(line * pitch_ + row, run, true);
      for (int index = 0; index < run; ++index) elements.push_back(lanes(loaded, index, 1));
    }
    return elements;
  }

  void take_step(const Value& step, const Value& in_strip, const Value& extreme) const {
    const Array solved = solved_.advanced("my_solved", in_strip * solved_pitch() + my_col_);
    const Array lines = strip_.advanced("my_lines", in_strip * pitch_ + my_row_);
    builder_.when(equal(my_row_, step), [&] {
      const Array inverses = inverses_.advanced("my_inverses", in_strip);
      builder_.when(
          extreme, [&] { solve_own_rows(lines, inverses, false); },
          [&] { solve_own_rows(lines, inverses, true); });
      for (int row = 0; row < s_.item_m; ++row) solved.store(row * solved_pitch(), x_[row], true);
    });
    builder_.barrier();
    builder_.when(my_row_ > step && my_row_ < system_.size, [&] {
      for (int above = 0; above < s_.item_m; ++above) {
        const Number x = solved.load(above * solved_pitch(), s_.item_n, true);
        const Numbers line = load_line(lines, above);
        for (int row = 0; row < s_.item_m; ++row) add_product(builder_, x_[row], line[row], x);
      }
    });
  }

  void write_strip(const Value& start) const {
    const bool by_cols = spec_.b.contiguous == Contiguous::cols;
    for (int first = 0; first < s_.tile_k * s_.tile_n; first += builder_.group_size()) {
      const Value element = builder_.item() + first;
      const Value row = builder_.let("row", by_cols ? element / s_.tile_n : element % s_.tile_k);
      const Value col = builder_.let("col", by_cols ? element % s_.tile_n : element / s_.tile_k);
      builder_.when(element < s_.tile_k * s_.tile_n && start + row < system_.size &&
                        system_.col + col < system_.b.cols(),
                    [&] {
                      system_.b.store(system_.row(start + row), system_.col + col,
                                      solved_.load(row * solved_pitch() + col, 1, true));
                    });
    }
  }

  Builder& builder_;
  const TrisolveSpec& spec_;
  const Strategy& s_;
  Type type_;
  System system_;
  int pitch_;
  Array strip_;  // tile_k columns of a, negated.
  Array inverses_;
  Array solved_;
  Pointer extreme_;  // Whether any inverse in the strip is not a normal number.
  Value my_row_;
  Value my_col_;
  Numbers x_;
  Numbers in_flight_;
};

/// One CPU thread holds whole rows of a few columns as vectors, and subtracts all that lies above item_m rows
/// before it solves them.
class VectorSolver {
 public:
  VectorSolver(Builder& builder, const TrisolveSpec& spec)
      : builder_(builder),
        s_(spec.strategy),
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
          builder_.loop(
              "step", 0, system_.size, s_.item_m, [&](const Value& step) { take_step(step); },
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

  void take_step(const Value& step) const {
    // Rows past the end repeat the last one, and are not stored.
    Values rows;
    std::vector<Numbers> x(s_.item_m);
    for (int row = 0; row < s_.item_m; ++row) {
      rows.push_back(builder_.let("row", convert(system_.row(min(step + row, system_.size - 1)), Base::i64)));
      for (int lane = 0; lane < s_.item_n; lane += s_.vector)
        x[row].push_back(var(builder_, "x", load(rows[row], lane, s_.vector)));
    }
    const auto subtract = [&](int row, const Number& a, const Numbers& above) {
      for (std::size_t index = 0; index < above.size(); ++index)
        add_product(builder_, x[row][index], -a, above[index]);
    };
    builder_.loop(
        "earlier", convert(0, Base::i64), step, 1,
        [&](const Value& earlier) {
          const Value col = builder_.let("a_col", system_.row(earlier));
          Numbers above;
          for (int lane = 0; lane < s_.item_n; lane += s_.vector) above.push_back(load(col, lane, s_.vector));
          for (int row = 0; row < s_.item_m; ++row) subtract(row, below_diagonal(rows[row], col), above);
        },
        Builder::rolled);
    for (int row = 0; row < s_.item_m; ++row) {
      builder_.when(step + row < system_.size, [&] {
        for (int above = 0; above < row; ++above)
          subtract(row, below_diagonal(rows[row], rows[above]), x[above]);
        const Number pivot = system_.a.read(rows[row], rows[row]);
        for (std::size_t index = 0; index < x[row].size(); ++index) {
          assign(builder_, x[row][index], divide(builder_, x[row][index], pivot));
          store(rows[row], static_cast<Index>(index) * s_.vector, x[row][index]);
        }
      });
    }
  }

  [[nodiscard]] Number below_diagonal(const Value& row, const Value& col) const {
    return system_.a.form().banded ? system_.a.read(row, col) : system_.a.load(row, col);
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
  Type type_;
  System system_;
  Array rows_;
};

}  // namespace

int TrisolveSpec::group_size() const {
  return strategy.pipeline == Pipeline::panels
             ? 1
             : strategy.tile_m / strategy.item_m * (strategy.tile_n / strategy.item_n);
}

Index TrisolveSpec::local_bytes() const {
  const Type type = arithmetic_type(b.type);
  const Strategy& s = strategy;
  if (s.pipeline == Pipeline::panels) return Index{s.tile_m} * s.item_n * bytes_of(type);
  const Index padding = std::max<int>(s.item_n, widest_run(type));
  return ((s.tile_m + padding + 1) * s.tile_k + Index{s.tile_k} * (s.tile_n + padding) + 2 * padding) *
         bytes_of(type);
}

void generate(Builder& builder, const TrisolveSpec& spec) {
  builder.start(fmt::format("trisolve_{}", name_of(spec.b.type)), spec.group_size());
  builder.comment(to_string(spec.strategy));
  if (spec.strategy.pipeline == Pipeline::panels) return VectorSolver(builder, spec).solve();
  StagedSolver(builder, spec).solve();
}

}  // namespace kiln
