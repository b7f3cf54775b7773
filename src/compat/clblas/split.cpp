#include "clblas/split.hpp"

#include <cmath>
#include <numeric>

#include "model/operation.hpp"
#include "model/view.hpp"

namespace kiln::compat::clblas {
namespace {

// The multiply-adds that repay a worker's launches and events. Those of gemv each read an element.
constexpr double least_level3_work = 1 << 22;
constexpr double least_gemv_work = 1 << 18;
constexpr Index cut_multiple = 32;  // Keeps tiles whole and blocks aligned.

enum class Cut : std::uint8_t { none, rows, columns, triangle };

Cut cut_for(const Call& call) {
  const View& a = call.operands[0];
  const View& output = call.operands.at(output_index(call));
  switch (call.operation) {
    case Operation::gemv: return is_general(a) ? Cut::rows : Cut::none;
    case Operation::trmm:
    case Operation::trsm: return Cut::columns;
    case Operation::rank2k: return Cut::triangle;
    case Operation::gemm:
      if (!is_general(output)) return Cut::triangle;
      return is_general(a) && (!is_general(call.operands[1]) || output.rows > output.cols) ? Cut::rows
                                                                                           : Cut::columns;
    default: return Cut::none;
  }
}

/// The call that computes one block of the output.
Call block_of(Call call, Index row, Index col, Index rows, Index cols) {
  View& a = call.operands[0];
  View& b = call.operands[1];
  View& output = call.operands.at(output_index(call));
  if (rows != a.rows) a = a.block(row, 0, rows, a.cols);
  if (cols != b.cols && &b != &output) b = b.block(0, col, b.rows, cols);
  output = output.block(row, col, rows, cols);
  return call;
}

/// Off the diagonal, p + mirror(p) is two ordinary products.
std::vector<Call> rectangle_of(const Call& call, Index row, Index col, Index rows, Index cols) {
  if (call.operation != Operation::rank2k) return {block_of(call, row, col, rows, cols)};
  const bool conjugate = call.operands[2].outside == Outside::conjugate_mirror;
  Call product = call;
  product.operation = Operation::gemm;
  Call mirrored = product;
  mirrored.operands[0] = mirror_image(call.operands[1], conjugate);
  mirrored.operands[1] = mirror_image(call.operands[0], conjugate);
  mirrored.alpha = conjugate ? std::conj(call.alpha.value) : call.alpha.value;
  mirrored.beta = 1;
  return {block_of(product, row, col, rows, cols), block_of(mirrored, row, col, rows, cols)};
}

/// Where the lines end that hold `share` of the work.
Index boundary(Cut cut, const View& output, double share) {
  const Index lines = cut == Cut::rows ? output.rows : output.cols;
  if (cut == Cut::triangle) share = output.upper == 0 ? 1 - std::sqrt(1 - share) : std::sqrt(share);
  return std::min<Index>(lines,
                         std::llround(share * static_cast<double>(lines) / cut_multiple) * cut_multiple);
}

}  // namespace

std::size_t output_index(const Call& call) { return info(call.operation).operand_count() - 1; }

std::size_t useful_workers(const Call& call) {
  if (cut_for(call) == Cut::none || call.alpha.is(0)) return 1;
  const View& output = call.operands.at(output_index(call));
  const double work = static_cast<double>(output.rows) * static_cast<double>(output.cols) *
                      static_cast<double>(call.operands[0].cols);
  const double least = call.operation == Operation::gemv ? least_gemv_work : least_level3_work;
  return static_cast<std::size_t>(std::clamp(work / least, 1.0, 1e6));
}

std::vector<Piece> split(const Call& call, std::span<const double> weights) {
  const Cut cut = cut_for(call);
  const View& output = call.operands.at(output_index(call));
  const Index lines = cut == Cut::rows ? output.rows : output.cols;
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<Piece> pieces;
  double done = 0;
  Index end = 0;
  for (std::size_t worker = 0; worker < weights.size(); ++worker) {
    done += weights[worker];
    const Index first = end;
    end = worker + 1 == weights.size() ? lines : boundary(cut, output, done / total);
    const Index count = end - first;
    if (count == 0) continue;
    if (cut == Cut::rows) {
      pieces.push_back({worker, {block_of(call, first, 0, count, output.cols)}});
    } else if (cut == Cut::columns) {
      pieces.push_back({worker, {block_of(call, 0, first, output.rows, count)}});
    } else {
      pieces.push_back({worker, {block_of(call, first, first, count, count)}});
      const auto [row, rows] = output.upper == 0 ? std::pair(end, lines - end) : std::pair(Index{0}, first);
      if (rows > 0) pieces.push_back({worker, rectangle_of(call, row, first, rows, count)});
    }
  }
  return pieces;
}

}  // namespace kiln::compat::clblas
