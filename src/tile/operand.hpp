// One of a step's views as a kernel sees it. Reading an element and classing a tile are written here once.
#pragma once

#include "model/form.hpp"
#include "tile/array.hpp"

namespace kiln {

/// Half-open bounds on an index.
struct Range {
  Value begin;
  Value end;
};

/// A rectangle of a matrix. It may reach past the matrix's far edges.
struct Region {
  Value row;
  Value col;
  Value rows;
  Value cols;
};

class Operand {
 public:
  /// The step's view `slot`, at batch item `item`. Its parameters start with `name`.
  Operand(Builder& builder, std::string name, int slot, const Form& form, bool writable,
          const Value& item = 0);

  [[nodiscard]] const Form& form() const { return form_; }
  [[nodiscard]] Builder& builder() const { return *builder_; }
  /// The item's elements as stored: no structure and no conjugation.
  [[nodiscard]] const Array& array() const { return array_; }
  /// The same operand with rows and columns exchanged.
  [[nodiscard]] Operand transposed() const;
  /// Reads `other`, which has the same form and sizes, in place of this operand if `condition` holds.
  [[nodiscard]] Operand or_if(const Value& condition, const Operand& other) const;

  [[nodiscard]] Value rows() const;
  [[nodiscard]] Value cols() const;
  [[nodiscard]] Value row_stride() const;
  [[nodiscard]] Value col_stride() const;
  /// The stored diagonals, clamped to the matrix. These are valid whether or not the form is banded.
  [[nodiscard]] Value lower() const;
  [[nodiscard]] Value upper() const;

  /// Where a stored element lies in array().
  [[nodiscard]] Value index(const Value& row, const Value& col) const;
  [[nodiscard]] Value contains(const Value& row, const Value& col) const;
  [[nodiscard]] Value stores(const Value& row, const Value& col) const;
  /// The region lies inside the matrix and all of it is stored as it stands, so that `load` may be used.
  [[nodiscard]] Value is_plain(const Region& region) const;
  /// None of the region is stored.
  [[nodiscard]] Value is_outside(const Region& region) const;

  /// Any element, with structure and conjugation applied. Zero if `wanted` fails. Memory is touched only
  /// where the view stores something.
  [[nodiscard]] Number read(const Value& row, const Value& col,
                            const Value& wanted = Value::truth(true)) const;
  /// `run` plain elements down a column, conjugated if the view is. If `on_multiple`, the caller promises
  /// that `row` is a multiple of `run`.
  [[nodiscard]] Number load(const Value& row, const Value& col, int run = 1, bool on_multiple = false) const;
  /// Such a run from a multiple of `run`, or zeros without touching memory if `wanted` fails. A run of
  /// several needs contiguous rows.
  [[nodiscard]] Number load_if(const Value& wanted, const Value& row, const Value& col, int run) const;
  /// `count` such runs from neighbouring columns, by whichever direction is contiguous in memory.
  [[nodiscard]] Numbers load_block(const Value& row, const Value& col, int run, int count,
                                   bool on_multiple = false) const;
  /// Asks a CPU for the cache lines of a run that is contiguous in memory, and need not exist.
  void prefetch(const Value& row, const Value& col, int run) const;
  /// The inverse of `load`.
  void store(const Value& row, const Value& col, const Number& value, bool on_multiple = false) const;

 private:
  [[nodiscard]] Value field(Binding::Source source, Binding::Source if_transposed) const;
  [[nodiscard]] bool is_aligned(int run, bool on_multiple) const;

  Builder* builder_;
  std::string name_;
  int slot_;
  Form form_;
  Array array_;
  bool transposed_ = false;
  struct Substitute {
    Value condition;
    std::string name;
    int slot;
  };
  std::optional<Substitute> substitute_;
};

/// Turns `n` vectors of `m` lanes into `m` vectors of `n` lanes.
Numbers transpose(Builder& builder, const Numbers& lines);

}  // namespace kiln
