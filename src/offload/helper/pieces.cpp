#include "offload/helper/pieces.hpp"

#include <utility>

#include "kiln/error.hpp"
#include "model/operation.hpp"
#include "model/overlap.hpp"
#include "model/view.hpp"

namespace kiln::offload {
namespace {

/// Large enough to keep a GPU busy, and small enough that little waits for the first and the last transfer.
constexpr Index widest_tile = 2048;

struct Range {
  Index first;
  Index size;
};

/// Nearly equal parts of at most `most`. An empty extent has one empty part.
std::vector<Range> cut(Index extent, Index most) {
  if (extent <= most) return {{0, extent}};
  const Index size = std::min(most, round_up(ceil_div(extent, ceil_div(extent, most)), 128));
  std::vector<Range> parts;
  for (Index first = 0; first < extent; first += size)
    parts.push_back({first, std::min(size, extent - first)});
  return parts;
}

View tile(const View& view, Range rows, Range cols) {
  return view.block(rows.first, cols.first, rows.size, cols.size);
}

Piece product_piece(const Call& call, Range rows, Range cols, const std::vector<Range>& depth) {
  const View& a = call.operands[0];
  const View& b = call.operands[1];
  const View c = tile(call.operands[2], rows, cols);
  const bool two_products = call.operation == Operation::rank2k && rows.first != cols.first;
  const bool conjugates = call.operands[2].outside == Outside::conjugate_mirror;
  Piece piece;
  for (const Range inner : depth) {
    piece.push_back({two_products ? Operation::gemm : call.operation,
                     {tile(a, rows, inner), tile(b, inner, cols), c},
                     call.alpha,
                     piece.empty() ? call.beta : 1});
    if (!two_products) continue;
    piece.push_back(
        {Operation::gemm,
         {mirror_image(tile(b, inner, rows), conjugates), mirror_image(tile(a, cols, inner), conjugates), c},
         conjugates ? std::conj(call.alpha.value) : call.alpha.value,
         1});
  }
  return piece;
}

/// Whole columns of b, since each of their elements depends on the others.
Piece triangular_piece(const Call& call, std::vector<Range> blocks, Range cols) {
  const View& a = call.operands[0];
  const View& b = call.operands[1];
  const bool solves = call.operation == Operation::trsm;
  // A solve needs the new values of the blocks that it depends on, and a product their old ones.
  if ((a.upper == 0) != solves) std::reverse(blocks.begin(), blocks.end());
  Piece piece;
  for (const Range rows : blocks) {
    const View part = tile(b, rows, cols);
    Call diagonal{call.operation, {tile(a, rows, rows), part}, call.alpha};
    if (!solves) piece.push_back(diagonal);
    for (const Range inner : blocks) {
      if (inner.first == rows.first || !is_stored(a, rows.first, inner.first) || call.alpha.is(0)) continue;
      piece.push_back({Operation::gemm,
                       {tile(a, rows, inner), tile(b, inner, cols), part},
                       solves ? -1 : call.alpha,
                       solves ? std::exchange(diagonal.alpha, 1) : 1});
    }
    if (solves) piece.push_back(diagonal);
  }
  return piece;
}

/// An output with an increment of zero is updated once for each element, in order, as in reference BLAS.
Piece vector_piece(const Call& call) {
  const OperationInfo& operation = info(call.operation);
  const auto repeats = [&](std::size_t index) {
    return operation.roles.at(index).access != Access::read && overlaps_itself(call.operands.at(index));
  };
  if (!repeats(0) && !repeats(1)) return {call};
  constexpr Index most_steps = 1 << 16;
  if (call.operands[0].rows > most_steps) throw Error(Fault::increment, "an output's increment is zero");
  Piece piece;
  for (Index row = 0; row < call.operands[0].rows; ++row) {
    for (View& vector : std::span(piece.emplace_back(call).operands).first(2))
      vector = tile(vector, {row, 1}, {0, 1});
  }
  return piece;
}

}  // namespace

void for_each_piece(const Call& call, Index device_bytes, const std::function<void(const Piece&)>& run) {
  const bool product = call.operation == Operation::gemm || call.operation == Operation::rank2k;
  const bool triangular = call.operation == Operation::trmm || call.operation == Operation::trsm;
  if (!product && !triangular) return run(vector_piece(call));
  const View& output = call.operands.at(product ? 2 : 1);
  if (is_empty(output)) return;

  const Index elements = device_bytes / bytes_of(output.type);
  Index edge = widest_tile;
  while (edge > 1 && 16 * edge * edge > elements) edge /= 2;
  const std::vector<Range> row_parts = cut(output.rows, edge);
  if (triangular) {
    for (const Range cols : cut(output.cols, std::clamp<Index>(elements / 8 / output.rows, 1, edge)))
      run(triangular_piece(call, row_parts, cols));
    return;
  }
  const std::vector<Range> depth = cut(call.alpha.is(0) ? 0 : call.operands[0].cols, edge);
  for (const Range cols : cut(output.cols, edge)) {
    for (const Range rows : row_parts) {
      if (is_stored(output, rows.first, cols.first)) run(product_piece(call, rows, cols, depth));
    }
  }
}

}  // namespace kiln::offload
