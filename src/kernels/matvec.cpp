#include "kernels/matvec.hpp"

#include <optional>

#include "kernels/matvec_output.hpp"

namespace kiln {
namespace {

struct Position {
  Value block;
  Value part;
  Value item;
};

Position locate(Builder& builder, const MatvecSpec& spec) {
  const Value blocks = builder.integer("blocks", 0);
  const Value parts = builder.integer("parts", 1);
  // GPU groups that run together should read neighbouring memory, or have equal work in a triangle. A CPU
  // thread takes a long range of groups, so each range should have its share of every block.
  const bool blocks_first = spec.walk.panels() || (spec.kind == MatvecKind::by_rows && !spec.a.banded);
  const auto [first, rest] = split_number(builder, builder.group(), blocks_first ? blocks : parts,
                                          blocks_first ? "block" : "part", "rest");
  const auto [second, item] =
      split_number(builder, rest, blocks_first ? parts : blocks, blocks_first ? "part" : "block", "item");
  return blocks_first ? Position{first, second, item} : Position{second, first, item};
}

/// One group's share of a product.
class Matvec {
 public:
  Matvec(Builder& builder, const MatvecSpec& spec)
      : builder_(builder),
        spec_(spec),
        walk_(spec.walk),
        type_(arithmetic_type(spec.a.type)),
        at_(locate(builder, spec)),
        a_(builder, "a", 0, spec.a, false, at_.item),
        x_(builder, "x", 1, spec.x, false, at_.item),
        output_(builder, spec.output, at_.item, at_.part) {
    if (is_mirrored(spec.kind) && !spec.alone)
      column_sums_.emplace(builder, "column_sums", 3, Form{.type = type_}, true, at_.item);
    if (!spec.a.banded) return;
    // The longest blocks of a triangle start first.
    const Value last_longest =
        spec.kind == MatvecKind::by_columns ? a_.upper() > a_.lower() : a_.lower() > a_.upper();
    at_.block =
        builder.let("block", choose(last_longest, builder.integer("blocks", 0) - 1 - at_.block, at_.block));
  }

  void tiles_by_rows() const {
    const Range rows = block(walk_.rows());
    const Range reached = rows_reached(a_.transposed(), rows);
    const auto [lane, team] = split_number(builder_, builder_.item(), walk_.lanes, "lane", "team");
    const Values starts = item_rows(builder_, walk_, rows.begin, lane);
    const Numbers sums = zeroed_vars(builder_, "sum", type_, walk_.runs, walk_.run);
    std::optional<GroupSums> across;
    Numbers beside;
    if (column_sums_) {
      across.emplace(builder_, type_, walk_.cols(), walk_.lanes);
      for (const Value& row : starts) beside.push_back(read_run(x_, row, walk_.run));
    }
    const GroupSums down(builder_, type_, walk_.rows(), walk_.teams);
    const Builder::Body finish = output_.prepare(down, rows.begin);
    const Range cols = share(reached, walk_.cols());
    builder_.loop(
        "tile_col", cols.begin, cols.end, walk_.cols(),
        [&, lane = lane, team = team](const Value& col) {
          Value plain = a_.is_plain({rows.begin, col, walk_.rows(), walk_.cols()});
          if (across) plain = plain && (rows.end <= col || col + walk_.cols() <= rows.begin);
          const Numbers dots = zeroed_vars(builder_, "column_sum", type_, across ? walk_.columns : 0);
          visit_tile(a_, starts, item_columns(builder_, walk_, col, team), walk_.run, plain,
                     [&](const std::vector<Run>& runs) {
                       Numbers above;
                       for (int index = 0; index < walk_.columns; ++index)
                         above.push_back(runs[index].above(x_));
                       for (const Run& run : runs) {
                         add_to(builder_, sums[run.down], run.times(above[run.across]));
                         if (!across) continue;
                         const Number terms = let(builder_, "terms", mirror(run).times(beside[run.down]));
                         add_to(builder_, dots[run.across], sum_lanes(builder_, terms));
                       }
                     });
          if (!across) return;
          builder_.barrier();
          for (int index = 0; index < walk_.columns; ++index)
            across->put(team + index * walk_.teams, lane, dots[index]);
          across->collect([&](const Value& output, const Number& sum) {
            builder_.when(col + output < cols.end,
                          [&] { column_sums_->store(col + output - reached.begin, at_.block, sum); });
          });
        },
        Builder::rolled);
    for (int index = 0; index < walk_.runs; ++index) {
      down.put((lane + index * walk_.lanes) * walk_.run, team, sums[index]);
    }
    finish();
  }

  void tiles_by_columns() const {
    const Value first = block(walk_.cols()).begin;
    const auto [lane, team] = split_number(builder_, builder_.item(), walk_.lanes, "lane", "team");
    // Columns past the edge repeat the last one, so that a ragged block still loads whole runs.
    Values cols = item_columns(builder_, walk_, first, team);
    for (Value& col : cols) col = builder_.let("col", min(col, a_.cols() - 1));
    const GroupSums across(builder_, type_, walk_.cols(), walk_.lanes);
    const Builder::Body finish = output_.prepare(across, first);
    const Numbers sums = zeroed_vars(builder_, "sum", type_, walk_.columns, walk_.run);
    if (spec_.a.banded && walk_.columns == 1 && walk_.run == 1) {
      add_band(sums[0], cols[0], lane);
    } else {
      add_columns(sums, cols, lane);
    }
    for (int index = 0; index < walk_.columns; ++index) {
      across.put(team + index * walk_.teams, lane, sum_lanes(builder_, sums[index]));
    }
    finish();
  }

  void panel_by_rows() const {
    const Range rows = block(builder_.integer("block_rows", 2));
    const Range reached = rows_reached(a_.transposed(), rows);
    const Value height = builder_.let("height", min(rows.end, a_.rows()) - rows.begin);
    const Array sums = Array::allocate(builder_, "sums", Space::registers, type_, walk_.rows(), 64);
    builder_.loop("row", 0, height, walk_.run,
                  [&](const Value& row) { sums.store(row, filled(type_, 0, walk_.run)); });
    const auto add_set = [&](const Value& col, int count) {
      Numbers above;
      for (int index = 0; index < count; ++index) above.push_back(x_.load(col + index, 0));
      const Numbers dots =
          sweep(rows, col, count, is_mirrored(spec_.kind), [&](const std::vector<Run>& runs) {
            const Value row = runs.front().row - rows.begin;
            const Number sum = var(builder_, "sum", sums.load(row, runs.front().value.width()));
            for (const Run& run : runs) add_to(builder_, sum, run.times(above[run.across]));
            sums.store(row, sum);
          });
      for (int index = 0; index < std::ssize(dots); ++index) {
        if (spec_.alone) {
          sums.store(col + index, sums.load(col + index) + dots[index]);
        } else {
          column_sums_->store(col + index - reached.begin, at_.block, dots[index]);
        }
      }
    };
    // A triangle's columns are unequal, so the parts take turns at them.
    const int turns = spec_.a.banded ? 16 : 1;
    builder_.loop(
        "turn", 0, turns, 1,
        [&](const Value& turn) { for_column_sets(share(reached, walk_.columns, turns, turn), add_set); },
        Builder::rolled);
    const Walk by_runs{.run = spec_.output.y.contiguous == Contiguous::rows ? walk_.run : std::uint16_t{1}};
    walk_vector(builder_, by_runs, 0, height, [&](const Values& at, int run) {
      output_.write_run(rows.begin + at[0], sums.load(at[0], run));
    });
  }

  void panel_by_columns() const {
    const Range all = block(builder_.integer("block_cols", 2));
    const Range cols{all.begin, builder_.let("block_end", min(all.end, a_.cols()))};
    const Range rows = share(rows_reached(a_, cols), walk_.run);
    for_column_sets(cols, [&](const Value& col, int count) {
      const Numbers dots = sweep(rows, col, count, true, {});
      for (int index = 0; index < count; ++index) output_.write(col + index, dots[index]);
    });
  }

 private:
  [[nodiscard]] Range block(const Value& size) const {
    const Value begin = builder_.let("block_begin", at_.block * size);
    return {begin, begin + size};
  }

  /// This part's share of `all`, in whole steps.
  [[nodiscard]] Range share(const Range& all, int step, int turns = 1, const Value& turn = 0) const {
    const Value parts = builder_.integer("parts", 1);
    const Value steps = divide_up(max(all.end - all.begin, 0), step);
    const Value length = builder_.let("share", divide_up(steps, parts * turns) * step);
    const Value begin = builder_.let("share_begin", all.begin + (turn * parts + at_.part) * length);
    return {begin, builder_.let("share_end", min(begin + length, all.end))};
  }

  /// The run as it counts towards the sum of its column.
  [[nodiscard]] Run mirror(const Run& run) const {
    if (!is_mirrored(spec_.kind)) return run;
    Run image = run.off_diagonal();
    if (spec_.kind == MatvecKind::hermitian) image.value = conj(image.value);
    return image;
  }

  void add_columns(const Numbers& sums, const Values& cols, const Value& lane) const {
    Range reached = rows_reached(a_, {cols.front(), cols.back() + 1});
    reached.begin = builder_.let("aligned_begin", reached.begin - reached.begin % walk_.run);
    const Range rows = share(reached, walk_.rows());
    const auto add_runs = [&](const std::vector<Run>& runs) {
      Numbers beside;
      for (const Run& run : runs) {
        if (run.across == 0) beside.push_back(run.beside(x_));
      }
      for (const Run& run : runs) add_to(builder_, sums[run.across], run.times(beside[run.down]));
    };
    const auto add_tile = [&](const Value& row) {
      const Value plain = a_.is_plain({row, cols.front(), walk_.rows(), cols.back() - cols.front() + 1});
      visit_tile(a_, item_rows(builder_, walk_, row, lane), cols, walk_.run, plain, add_runs);
    };
    builder_.loop("tile_row", rows.begin, rows.end, walk_.rows(), add_tile, Builder::rolled);
  }

  /// One column's stored rows are known exactly, which leaves a single test for each element.
  void add_band(const Number& sum, const Value& col, const Value& lane) const {
    Form form = spec_.a;
    form.outside = Outside::zero;
    const Operand stored(builder_, "a", 0, form, false, at_.item);
    const auto add_rows = [&](const Operand& matrix, const Range& all) {
      const Range rows = share(all, 1);
      const auto add_tile = [&](const Value& first) {
        Numbers terms;
        for (const Value& row : item_rows(builder_, walk_, first, 0)) {
          const Number element = matrix.read(row, col, row < rows.end);
          terms.push_back(element * x_.read(row, 0, row < rows.end));
        }
        for (const Number& term : terms) add_to(builder_, sum, term);
      };
      builder_.loop("tile_row", rows.begin + lane, rows.end, walk_.rows(), add_tile, Builder::rolled);
    };
    form.banded = false;
    add_rows(Operand(builder_, "a", 0, form, false, at_.item), rows_reached(stored, {col, col + 1}));
    if (spec_.a.outside == Outside::zero) return;
    form.diagonal = Diagonal::stored;
    form.conjugate = form.conjugate != (spec_.a.outside == Outside::conjugate_mirror);
    const Range image = rows_reached(stored.transposed(), {col, col + 1});
    const Value below = equal(a_.lower(), 0);
    add_rows(Operand(builder_, "a", 0, form, false, at_.item).transposed(),
             {choose(below, col + 1, image.begin), choose(below, image.end, col)});
  }

  /// Takes the walk's number of columns at a time, and the last few singly.
  void for_column_sets(const Range& cols, const std::function<void(const Value&, int)>& body) const {
    const Value col = builder_.index_var("next_col", cols.begin);
    for (const int count : {int{walk_.columns}, 1}) {
      builder_.loop_while(col + count <= cols.end, [&] {
        body(col, count);
        builder_.add_to(col, count);
      });
      if (count == 1) break;
    }
  }

  /// Returns the sums of the columns, if they are wanted.
  [[nodiscard]] Numbers sweep(const Range& rows, const Value& col, int count, bool wants_dots,
                              const VisitRuns& visit) const {
    Numbers dots = zeroed_vars(builder_, "column_sum", type_, wants_dots ? count : 0);
    const Numbers wide =
        zeroed_vars(builder_, "wide_sum", type_, wants_dots && walk_.run > 1 ? count : 0, walk_.run);
    sweep_columns(
        a_, rows, col, count, walk_.run, is_mirrored(spec_.kind), [&](const std::vector<Run>& runs) {
          if (visit) visit(runs);
          if (!wants_dots) return;
          const Number beside = x_.load(runs.front().row, 0, runs.front().value.width());
          for (const Run& run : runs)
            add_to(builder_, (beside.width() == 1 ? dots : wide)[run.across], mirror(run).times(beside));
        });
    for (std::size_t index = 0; index < wide.size(); ++index)
      add_to(builder_, dots[index], sum_lanes(builder_, wide[index]));
    return dots;
  }

  Builder& builder_;
  const MatvecSpec& spec_;
  const Walk& walk_;
  Type type_;
  Position at_;
  Operand a_;
  Operand x_;
  ProductOutput output_;
  std::optional<Operand> column_sums_;
};

}  // namespace

void generate(Builder& builder, const MatvecSpec& spec) {
  constexpr std::array names{"matvec_by_rows", "matvec_by_columns", "matvec_symmetric", "matvec_hermitian"};
  start_walk(builder, names.at(static_cast<std::size_t>(spec.kind)), spec.walk);
  const Matvec matvec(builder, spec);
  if (spec.kind == MatvecKind::by_columns)
    return spec.walk.panels() ? matvec.panel_by_columns() : matvec.tiles_by_columns();
  return spec.walk.panels() ? matvec.panel_by_rows() : matvec.tiles_by_rows();
}

Index local_bytes(const Walk& walk, MatvecKind kind, Type type) {
  if (walk.panels()) return 0;
  return (kind == MatvecKind::by_rows ? 0 : GroupSums::local_bytes(type, walk.cols(), walk.lanes)) +
         (kind == MatvecKind::by_columns ? 0 : GroupSums::local_bytes(type, walk.rows(), walk.teams));
}

}  // namespace kiln
