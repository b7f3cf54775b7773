// Tile products by NVIDIA's warp-wide matrix instructions.
//
// They all work on blocks of 8 lines by 4 * `packed` values of K, with one register for each block: lane l
// holds line l / 4 and the `packed` values from (l % 4) * packed. Kiln's rows are the instruction's N, so
// that each pair of results is consecutive in memory.
#pragma once

#include "tile/local_tile.hpp"

namespace kiln {

inline constexpr int warp_size = 32;

struct MatrixInstruction {
  Type type = Type::f64;  // Of the factors.
  int col_blocks = 2;     // The instruction's M, in eights. Its N is always one block.
  int k_blocks = 2;
  int packed = 1;
  /// The two blocks of K are a complex element's parts, and the two blocks of M are the result's.
  bool complex = false;

  /// In elements of the factors.
  [[nodiscard]] int depth() const { return 4 * packed * k_blocks / (complex ? 2 : 1); }
  [[nodiscard]] std::string name() const;
};

/// For factors of `type`. `narrow` is for sm_80, which has only the smallest FP64 shape.
MatrixInstruction matrix_instruction(Type type, bool narrow);

/// The results of a warp that holds `rows` x `cols` from (`row`, `col`), its columns in blocks of 8.
TileLayout warp_layout(Builder& builder, const Value& row, const Value& col, int rows, int cols);

/// A barrier for the work-items of one warp.
void meet_warp(Builder& builder);

/// A warp's registers for one factor: [part][block of 8 lines][block of K].
using Fragments = std::vector<std::vector<Values>>;

/// Loads `lines` lines from `x`, and one instruction's depth of K from `k`.
Fragments load_fragments(Builder& builder, const LocalTile& tile, const MatrixInstruction& instruction,
                         const Value& x, int lines, int k);

void multiply_add(Builder& builder, const Tile& tile, const Fragments& a, const Fragments& b,
                  const Terms& terms, const MatrixInstruction& instruction);

}  // namespace kiln
