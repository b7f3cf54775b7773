// How the memory-bound kernels move through an operand: whole runs where they can, single elements at edges.
#pragma once

#include "tile/operand.hpp"

namespace kiln {

/// How a group shares out a tile whose columns are the contiguous direction.
struct Walk {
  std::uint16_t lanes = 1;    // Work-items down a column.
  std::uint16_t teams = 1;    // Such sets of work-items side by side.
  std::uint16_t run = 1;      // Neighbouring elements in one access.
  std::uint16_t runs = 1;     // A work-item's runs in each of its columns, `lanes` runs apart.
  std::uint16_t columns = 1;  // A work-item's columns, `teams` apart.
  /// If not zero, a group is one CPU thread, which sweeps down this many rows.
  std::uint16_t panel_rows = 0;
  std::uint16_t resident_groups = 0;  // See Builder::plan_registers_for.

  [[nodiscard]] bool panels() const { return panel_rows != 0; }
  [[nodiscard]] int group_size() const { return lanes * teams; }
  [[nodiscard]] int rows() const { return panels() ? panel_rows : lanes * run * runs; }
  [[nodiscard]] int cols() const { return teams * columns; }
};

/// Starts a kernel that works lane by lane as it walks.
void start_walk(Builder& builder, std::string name, const Walk& walk);

/// Splits `number` into its remainder and quotient by `count`, under the given names.
std::pair<Value, Value> split_number(Builder& builder, const Value& number, const Value& count,
                                     std::string_view remainder, std::string_view quotient);

/// Shares the positions [begin, end) among the group. `visit` gets the starts of several runs, and their
/// width.
void walk_vector(Builder& builder, const Walk& walk, const Value& begin, const Value& end,
                 const std::function<void(const Values&, int)>& visit);

/// Loads and stores of whole runs. A form is aligned only where its walk keeps to multiples of the run.
Number load_run(const Operand& operand, const Value& row, const Value& col, int run);
void store_run(const Operand& operand, const Value& row, const Value& col, const Number& value);
/// A run of a vector, with zeros past its end.
Number read_run(const Operand& vector, const Value& row, int run);

/// Neighbouring elements of one column of a matrix.
struct Run {
  Value row;
  Value col;
  int down = 0;    // Which of the work-item's runs it is,
  int across = 0;  // and in which of its columns.
  Number value;
  Values present{};  // For each element, whether the matrix has one there. Empty if the run is plain.
  /// The run is all present or all beyond the edge of a general matrix. What lies beside or above such a run
  /// is either zero or an output that does not exist.
  bool whole = false;

  [[nodiscard]] bool plain() const { return present.empty(); }
  /// value * factor, and zero for an absent element even if the factor is not finite.
  [[nodiscard]] Number times(const Number& factor) const;
  /// The same run without any element of the diagonal.
  [[nodiscard]] Run off_diagonal() const;
  /// The elements of `vector` in the run's rows.
  [[nodiscard]] Number beside(const Operand& vector) const;
  /// Element `col` of `vector`.
  [[nodiscard]] Number above(const Operand& vector) const;
  /// Writes the elements that are present.
  void store(const Operand& matrix, const Number& result) const;
};

/// Gets the runs of each row in turn, after all of them have been loaded.
using VisitRuns = std::function<void(const std::vector<Run>&)>;

/// The starts of the calling work-item's runs and columns, in a tile whose first row or column is given.
Values item_rows(Builder& builder, const Walk& walk, const Value& first, const Value& lane);
Values item_columns(Builder& builder, const Walk& walk, const Value& first, const Value& team);

/// Visits one work-item's part of a tile: by whole runs if `plain` holds, else with guards.
/// The rows of a general matrix must be a multiple of `run`.
void visit_tile(const Operand& matrix, const Values& rows, const Values& cols, int run, const Value& plain,
                const VisitRuns& visit);

/// The rows in which the columns `cols` have any element, mirrored ones included.
Range rows_reached(const Operand& matrix, const Range& cols);

/// One work-item goes down `count` columns from `col`, within `rows`. Runs are plain, or one element long.
/// With `diagonal_apart`, no plain run touches the diagonal.
void sweep_columns(const Operand& matrix, const Range& rows, const Value& col, int count, int run,
                   bool diagonal_apart, const VisitRuns& visit);

/// The sum of a vector's lanes.
Number sum_lanes(Builder& builder, const Number& vector);

/// Sums that several work-items of a group contribute to, added up in a fixed order.
class GroupSums {
 public:
  GroupSums(Builder& builder, Type type, int outputs, int sharers);
  static Index local_bytes(Type type, int outputs, int sharers);

  /// Every sharer puts one term of every output.
  void put(const Value& output, const Value& sharer, const Number& term) const;
  /// The outputs that `collect` hands to the calling work-item, in order.
  struct Turn {
    Value output;
    Value taken;
  };
  [[nodiscard]] std::vector<Turn> turns() const;
  /// The whole group must get here. One work-item gets each output's number and sum.
  void collect(const std::function<void(const Value&, const Number&)>& take) const;

 private:
  Builder& builder_;
  int outputs_;
  int sharers_;
  Array terms_;
};

}  // namespace kiln
