#include "kernels/walk.hpp"

namespace kiln {
namespace {

bool is_mirrored(const Operand& matrix) { return matrix.form().outside != Outside::zero; }

Run guarded_run(const Operand& matrix, const Value& row, const Value& col, int width, bool inside) {
  Run run{.row = row, .col = col, .value = {}};
  Numbers elements;
  for (int step = 0; step < width; ++step) {
    const Value i = row + step;
    const Value contained = inside ? Value::truth(true) : matrix.contains(i, col);
    const Value held =
        is_mirrored(matrix) ? matrix.stores(i, col) || matrix.stores(col, i) : matrix.stores(i, col);
    run.present.push_back(matrix.builder().let("present", contained && held));
    elements.push_back(matrix.read(i, col, run.present.back()));
  }
  run.value = let(matrix.builder(), "run", join(elements));
  return run;
}

/// A general matrix needs no branch: a run beyond it loads the nearest one inside, and drops it. In an
/// output, that load would race with its owner.
Run clamped_run(const Operand& matrix, const Value& row, const Value& col, int width) {
  Builder& builder = matrix.builder();
  const bool is_vector = col.is(0);
  const Value present = builder.let("present", is_vector ? row < matrix.rows() : matrix.contains(row, col));
  const Number loaded =
      load_run(matrix, min(row, matrix.rows() - width), is_vector ? col : min(col, matrix.cols() - 1), width);
  const Number value = loaded.map([&](const Value& part) { return choose(present, part, 0); });
  return {.row = row,
          .col = col,
          .value = let(builder, "run", value),
          .present = Values(width, present),
          .whole = true};
}

std::vector<Run> fetch(const Operand& matrix, const Values& rows, const Values& cols, int width, bool plain,
                       bool inside) {
  std::vector<Run> runs;
  for (int down = 0; down < std::ssize(rows); ++down) {
    for (int across = 0; across < std::ssize(cols); ++across) {
      const Value& row = rows[down];
      const Value& col = cols[across];
      if (plain) {
        runs.push_back({.row = row, .col = col, .value = load_run(matrix, row, col, width)});
      } else if (matrix.form().general() && !inside && !matrix.array().pointer().writable) {
        runs.push_back(clamped_run(matrix, row, col, width));
      } else {
        runs.push_back(guarded_run(matrix, row, col, width, inside));
      }
      runs.back().down = down;
      runs.back().across = across;
    }
  }
  return runs;
}

Values spaced(Builder& builder, std::string_view name, const Value& first, int count, int spacing) {
  Values values{builder.let(name, first)};
  for (int index = 1; index < count; ++index) values.push_back(values.front() + index * spacing);
  return values;
}

/// An odd pitch keeps both directions free of bank conflicts.
int pitch(int outputs) { return outputs | 1; }

}  // namespace

void start_walk(Builder& builder, std::string name, const Walk& walk) {
  builder.start(std::move(name), walk.group_size());
  builder.plan_registers_for(walk.resident_groups);
  if (walk.panels()) builder.target_cpu(Builder::Lanes::any_order);
}

std::pair<Value, Value> split_number(Builder& builder, const Value& number, const Value& count,
                                     std::string_view remainder, std::string_view quotient) {
  const Value whole = builder.let(quotient, number / count);
  return {builder.let(remainder, count.is(1) ? Value(0) : number - whole * count), whole};
}

void walk_vector(Builder& builder, const Walk& walk, const Value& begin, const Value& end,
                 const std::function<void(const Values&, int)>& visit) {
  const int spacing = walk.lanes * walk.run;
  const Value next = builder.index_var("next", begin + builder.item() * walk.run);
  builder.loop_while(next + ((walk.runs - 1) * spacing + walk.run) <= end, [&] {
    visit(spaced(builder, "at", next, walk.runs, spacing), walk.run);
    builder.add_to(next, walk.runs * spacing);
  });
  if (walk.runs * walk.run == 1) return;
  const Value taken = builder.var("taken", 0);
  builder.loop_while(next < end, [&] {
    visit({builder.let("at", next)}, 1);
    builder.add_to(taken, 1);
    builder.add_to(next, choose(equal(taken % walk.run, 0), spacing - walk.run + 1, 1));
  });
}

Number load_run(const Operand& operand, const Value& row, const Value& col, int run) {
  return operand.load(row, col, run, operand.form().aligned > 1);
}

void store_run(const Operand& operand, const Value& row, const Value& col, const Number& value) {
  operand.store(row, col, value, operand.form().aligned > 1);
}

Number read_run(const Operand& vector, const Value& row, int run) {
  return guarded_run(vector, row, 0, run, false).value;
}

Number Run::times(const Number& factor) const {
  if (plain() || whole) return value * factor;
  Numbers products;
  for (int step = 0; step < value.width(); ++step) {
    const Number product = lanes(value, step, 1) * lanes(factor, step, 1);
    products.push_back(product.map([&](const Value& part) { return choose(present[step], part, 0); }));
  }
  return join(products);
}

Run Run::off_diagonal() const {
  Run run = *this;
  for (int step = 0; step < std::ssize(present); ++step) {
    run.present[step] = present[step] && unequal(row + step, col);
  }
  return run;
}

Number Run::beside(const Operand& vector) const {
  if (whole) return clamped_run(vector, row, 0, value.width()).value;
  return plain() ? load_run(vector, row, 0, value.width()) : read_run(vector, row, value.width());
}

Number Run::above(const Operand& vector) const {
  return plain() ? vector.load(col, 0) : clamped_run(vector, col, 0, 1).value;
}

void Run::store(const Operand& matrix, const Number& result) const {
  if (plain()) return store_run(matrix, row, col, result);
  if (whole) return matrix.builder().when(present[0], [&] { store_run(matrix, row, col, result); });
  const Number elements = let(matrix.builder(), "result", result);
  for (int step = 0; step < value.width(); ++step) {
    Number element = lanes(elements, step, 1);
    if (matrix.form().diagonal == Diagonal::real) {
      element = choose(equal(row + step, col), Number{element.re}, element);
    }
    matrix.builder().when(present[step], [&] { matrix.store(row + step, col, element); });
  }
}

Values item_rows(Builder& builder, const Walk& walk, const Value& first, const Value& lane) {
  return spaced(builder, "row", first + lane * walk.run, walk.runs, walk.lanes * walk.run);
}

Values item_columns(Builder& builder, const Walk& walk, const Value& first, const Value& team) {
  return spaced(builder, "col", first + team, walk.columns, walk.teams);
}

void visit_tile(const Operand& matrix, const Values& rows, const Values& cols, int run, const Value& plain,
                const VisitRuns& visit) {
  matrix.builder().when(
      plain, [&] { visit(fetch(matrix, rows, cols, run, true, false)); },
      [&] { visit(fetch(matrix, rows, cols, run, false, false)); });
}

Range rows_reached(const Operand& matrix, const Range& cols) {
  if (!matrix.form().banded) return {0, matrix.rows()};
  Builder& builder = matrix.builder();
  const Value widest = max(matrix.lower(), matrix.upper());
  const Value above = is_mirrored(matrix) ? widest : matrix.upper();
  const Value below = is_mirrored(matrix) ? widest : matrix.lower();
  return {builder.let("reached_begin", max(0, cols.begin - above)),
          builder.let("reached_end", min(matrix.rows(), cols.end + below))};
}

void sweep_columns(const Operand& matrix, const Range& rows, const Value& col, int count, int run,
                   bool diagonal_apart, const VisitRuns& visit) {
  Builder& builder = matrix.builder();
  const Values cols = spaced(builder, "col", col, count, 1);
  const Range reached = rows_reached(matrix, {cols.front(), cols.front() + count});
  const Value end = builder.let("end", min(rows.end, reached.end));
  const Value row = builder.index_var("row", max(rows.begin, reached.begin));
  Range plain{0, end};
  if (diagonal_apart || !matrix.form().general()) {
    // Only triangles have a rule for the diagonal, so the diagonal is one edge of the band.
    const bool apart = diagonal_apart || matrix.form().diagonal != Diagonal::stored;
    const auto reach = [&](const Value& band) { return apart ? choose(equal(band, 0), -1, band) : band; };
    plain = {builder.let("plain_begin", cols.back() - reach(matrix.upper())),
             builder.let("plain_end", min(end, cols.front() + 1 + reach(matrix.lower())))};
  }
  const auto advance = [&](int width, bool is_plain) {
    visit(fetch(matrix, {row}, cols, width, is_plain, true));
    builder.add_to(row, width);
  };
  const auto plain_rows = [&] {
    builder.loop_while(row + run <= plain.end, [&] { advance(run, true); });
    if (run > 1) builder.loop_while(row < plain.end, [&] { advance(1, true); });
  };
  if (plain.begin.is(0)) return plain_rows();
  builder.loop_while(row < end, [&] {
    builder.when(row >= plain.begin && row < plain.end, plain_rows, [&] { advance(1, false); });
  });
}

Number sum_lanes(Builder& builder, const Number& vector) {
  const int half = vector.width() / 2;
  if (half == 0) return vector;
  return sum_lanes(builder, let(builder, "folded", lanes(vector, 0, half) + lanes(vector, half, half)));
}

GroupSums::GroupSums(Builder& builder, Type type, int outputs, int sharers)
    : builder_(builder),
      outputs_(outputs),
      sharers_(sharers),
      terms_(Array::allocate(builder, "terms", Space::local, arithmetic_type(type),
                             Index{pitch(outputs)} * sharers)) {}

Index GroupSums::local_bytes(Type type, int outputs, int sharers) {
  return round_up(Index{pitch(outputs)} * sharers * bytes_of(arithmetic_type(type)), 16);
}

void GroupSums::put(const Value& output, const Value& sharer, const Number& term) const {
  terms_.store(sharer * pitch(outputs_) + output, term, term.width() == 1);
}

std::vector<GroupSums::Turn> GroupSums::turns() const {
  std::vector<Turn> all;
  for (int first = 0; first < outputs_; first += builder_.group_size()) {
    const Value output = builder_.item() + first;
    all.push_back(
        {output, first + builder_.group_size() <= outputs_ ? Value::truth(true) : output < outputs_});
  }
  return all;
}

void GroupSums::collect(const std::function<void(const Value&, const Number&)>& take) const {
  builder_.barrier();
  for (const Turn& turn : turns()) {
    builder_.when(turn.taken, [&] {
      const Number sum = var(builder_, "sum", terms_.load(turn.output, 1, true));
      builder_.loop("sharer", 1, sharers_, 1, [&](const Value& sharer) {
        add_to(builder_, sum, terms_.load(sharer * pitch(outputs_) + turn.output, 1, true));
      });
      take(turn.output, sum);
    });
  }
}

}  // namespace kiln
