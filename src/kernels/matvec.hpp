// The matvec family. Kernels see the matrix with its columns contiguous, and read each stored element once.
#pragma once

#include "kernels/walk.hpp"

namespace kiln {

enum class MatvecKind : std::uint8_t {
  by_rows,     // a x: each column adds to the sums of its rows.
  by_columns,  // transpose(a) x: each column gives one sum. Takes any structure, a mirror too.
  symmetric,   // Both, from one triangle. The sums of its columns go to scratch.
  hermitian,
};

constexpr bool is_mirrored(MatvecKind kind) { return kind >= MatvecKind::symmetric; }

/// The output of a product: alpha sums + beta y.
struct MatvecOutput {
  Form y;
  ScalarSource alpha = ScalarSource::value;
  ScalarSource beta = ScalarSource::value;
};

/// The views are a, x, y and, for a mirrored product, the column sums: one column for each block of rows.
/// Each block of outputs splits its terms into parts, and part p writes column p of y. The scalars are alpha
/// and beta. The integers are the blocks, the parts, and a CPU's outputs in a block.
struct MatvecSpec {
  Walk walk;
  MatvecKind kind = MatvecKind::by_rows;
  Form a;
  Form x;
  MatvecOutput output;
  /// One CPU thread does all of a mirrored product, so the sums of the columns join those of the rows.
  bool alone = false;
  std::uint8_t unused = 0;
};
void generate(Builder& builder, const MatvecSpec& spec);
Index local_bytes(const Walk& walk, MatvecKind kind, Type type);

/// Adds up the parts of a product. The views are a, the parts, y and the column sums. The integers are the
/// blocks of outputs, the outputs in one, and the rows in a block of the product.
struct MatvecSumSpec {
  Walk walk;
  bool mirrored = false;
  MatvecOutput output;
};
void generate(Builder& builder, const MatvecSumSpec& spec);

}  // namespace kiln
