// A blocked Cholesky factorisation, a = l transpose(l), and a solve with it. The host factorises only the
// small blocks on the diagonal; all the rest is trsm and syrk on views of one buffer.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <kiln/kiln.hpp>
#include <stdexcept>

namespace {

using Matrix = kiln::Matrix<float>;
using kiln::Index;
constexpr auto lower = kiln::Triangle::lower;

void factorise_on_host(cl_command_queue queue, const Matrix& block) {
  const Index n = block.rows();
  const kiln::Buffer<float> dense(queue, n * n);
  kiln::matcopy(queue, 1, block, dense.matrix(n, n));
  std::vector<float> l = dense.read(queue);
  for (Index j = 0; j < n; ++j) {
    if (!(l[j + j * n] > 0)) throw std::domain_error("the matrix is not positive definite");
    const float pivot = std::sqrt(l[j + j * n]);
    for (Index i = j; i < n; ++i) l[i + j * n] /= pivot;
    for (Index k = j + 1; k < n; ++k) {
      for (Index i = k; i < n; ++i) l[i + k * n] -= l[i + j * n] * l[k + j * n];
    }
  }
  kiln::matcopy(queue, 1, kiln::Buffer(queue, l).matrix(n, n), block);
}

/// Overwrites the lower triangle of `a` with l.
void cholesky(cl_command_queue queue, const Matrix& a, Index block_size) {
  for (Index first = 0; first < a.rows(); first += block_size) {
    const Index size = std::min(block_size, a.rows() - first);
    const Index next = first + size;
    const Index rest = a.rows() - next;
    const Matrix diagonal = a.block(first, first, size, size);
    const Matrix panel = a.block(next, first, rest, size);
    factorise_on_host(queue, diagonal);
    kiln::trsm(queue, kiln::Side::right, 1, kiln::transposed(kiln::triangular(diagonal, lower)), panel);
    kiln::syrk(queue, lower, -1, panel, 1, a.block(next, next, rest, rest));
  }
}

}  // namespace

int main() try {
  // The covariance of a first-order autoregression. The right-hand side makes every unknown 1.
  constexpr Index n = 512;
  std::vector<float> covariance(n * n);
  std::vector<float> row_sums(n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) {
      covariance[i + j * n] = static_cast<float>(std::pow(0.9, std::abs(i - j)));
      row_sums[i] += covariance[i + j * n];
    }
  }

  const kiln::Queue queue;
  const kiln::Buffer a(queue, covariance);
  const kiln::Buffer x(queue, row_sums);
  cholesky(queue, a.matrix(n, n), 128);
  const Matrix l = kiln::triangular(a.matrix(n, n), lower);
  kiln::trsv(queue, l, x.vector());
  kiln::trsv(queue, kiln::transposed(l), x.vector());

  double squared_error = 0;
  for (const float value : x.read(queue)) squared_error += std::pow(value - 1, 2);
  const double error = std::sqrt(squared_error / n);
  std::cout << queue.device_name() << ": order " << n << ", RMS error " << error << '\n';
  return error < 1e-3 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
