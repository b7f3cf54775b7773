// The output stage of every pipeline: scaling, bias, activation, ragged edges and triangles of c.
#pragma once

#include "kernels/matmul/specs.hpp"
#include "tile/exchange.hpp"
#include "tile/operand.hpp"

namespace kiln::matmul {

/// A tile at the far edge may move back to lie inside the matrix. It then computes from (`row`, `col`) but
/// writes only from (`own_row`, `own_col`).
struct Placement {
  Value row;
  Value col;
  Value own_row;
  Value own_col;
  int rows = 1;
  int cols = 1;
};

class Output {
 public:
  /// `item` is the call's batch item, and `c_item` that of c, which differs for partial results.
  /// `activations` comes from activations_text.
  Output(Builder& builder, const OutputSpec& spec, std::string_view activations, const Value& item,
         const Value& c_item);

  [[nodiscard]] const Operand& c() const { return c_; }
  [[nodiscard]] const Number& alpha() const { return alpha_; }
  /// This stage, except that unless `first` holds, it adds to what an earlier stretch of K wrote.
  [[nodiscard]] Output continuing(const Value& first) const;

  /// The group's first `members` start c's tile on its way into the cache, if it will be read.
  void prefetch(const Placement& place, const Value& wanted, int members) const;
  void write(const Tile& tile, const Placement& place) const;
  /// Through the room, if that is large enough.
  void write(const Tile& tile, const Placement& place, const Room& room) const;

 private:
  /// Consecutive rows of one column.  Only a single element may lie on the diagonal.
  struct Cell {
    Value row;
    Value col;
    Number sum;
    Value wanted = Value::truth(true);
  };

  [[nodiscard]] Value is_whole(const Placement& place, const Region& region) const;
  [[nodiscard]] Value has_whole_runs(const Placement& place, int run) const;
  [[nodiscard]] Cell masked(const Placement& place, const Value& row, const Value& col,
                            const Number& sum) const;
  [[nodiscard]] Range own_cols(const Placement& place, const Value& row) const;
  [[nodiscard]] Value activated(const Cell& cell, const Value& value) const;
  void update(const std::vector<Cell>& cells) const;
  void write_runs(const Tile& tile, const Placement& place, bool clipped) const;
  void write_ragged(const Tile& tile, const Placement& place) const;

  Builder& builder_;
  OutputSpec spec_;
  Operand c_;
  std::vector<Operand> biases_;
  int activations_ = 0;
  Number alpha_;
  Number beta_;
};

}  // namespace kiln::matmul
