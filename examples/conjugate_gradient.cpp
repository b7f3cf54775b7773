// Solves a x = b by conjugate gradients. The scalars live on the device, so the host reads nothing back
// between one check of convergence and the next.
#include <cmath>
#include <iostream>
#include <kiln/kiln.hpp>

namespace {

using Scalar = kiln::Element<float>;

/// value /= divisor, as a system of one unknown.
void divide(cl_command_queue queue, Scalar value, Scalar divisor) {
  kiln::trsv(queue, kiln::Matrix<float>(divisor.view()), kiln::Vector<float>(value.view()));
}

void assign(cl_command_queue queue, Scalar target, float factor, Scalar source) {
  kiln::axpby(queue, factor, kiln::Vector<float>(source.view()), 0, kiln::Vector<float>(target.view()));
}

/// Starts from the guess in x. Returns the number of iterations, or -1 if `most_iterations` are too few.
int conjugate_gradient(cl_command_queue queue, const kiln::Matrix<float>& a, const kiln::Vector<float>& b,
                       const kiln::Vector<float>& x, float tolerance, int most_iterations) {
  constexpr int iterations_between_checks = 10;
  const kiln::Buffer<float> work(queue, 3 * b.size());
  const kiln::Vector<float> residual = work.matrix(b.size(), 3).column(0);
  const kiln::Vector<float> direction = work.matrix(b.size(), 3).column(1);
  const kiln::Vector<float> product = work.matrix(b.size(), 3).column(2);
  const kiln::Buffer<float> scalars(queue, 5);
  const Scalar b_squared = scalars.element(0);
  const Scalar squared = scalars.element(1);
  const Scalar old_squared = scalars.element(2);
  const Scalar curvature = scalars.element(3);
  const Scalar step = scalars.element(4);

  kiln::dot(queue, b, b, b_squared);
  kiln::copy(queue, b, residual);
  kiln::gemv(queue, -1, a, x, 1, residual);
  kiln::copy(queue, residual, direction);
  kiln::dot(queue, residual, residual, squared);
  for (int iteration = 0; iteration <= most_iterations; ++iteration) {
    if (iteration % iterations_between_checks == 0) {
      const std::vector<float> known = scalars.read(queue);
      if (known[squared.offset] <= tolerance * tolerance * known[b_squared.offset]) return iteration;
    }
    kiln::gemv(queue, 1, a, direction, 0, product);
    kiln::dot(queue, direction, product, curvature);
    assign(queue, step, 1, squared);
    divide(queue, step, curvature);
    kiln::axpy(queue, step, direction, x);
    assign(queue, curvature, -1, step);
    kiln::axpy(queue, curvature, product, residual);

    assign(queue, old_squared, 1, squared);
    kiln::dot(queue, residual, residual, squared);
    assign(queue, step, 1, squared);
    divide(queue, step, old_squared);
    kiln::axpby(queue, 1, residual, step, direction);
  }
  return -1;
}

}  // namespace

int main() try {
  // One implicit step of diffusion along a rod: a tridiagonal matrix, of which one triangle is stored.
  constexpr kiln::Index n = 10000;
  constexpr float diagonal = 2.05F;
  std::vector<float> band;
  std::vector<float> wanted;
  for (kiln::Index i = 0; i < n; ++i) {
    band.insert(band.end(), {diagonal, -1});
    wanted.push_back(static_cast<float>(std::sin(1e-4 * static_cast<double>(i * i))));
  }
  std::vector<float> source(n);
  for (kiln::Index i = 0; i < n; ++i) {
    source[i] = diagonal * wanted[i] - (i > 0 ? wanted[i - 1] : 0) - (i + 1 < n ? wanted[i + 1] : 0);
  }

  const kiln::Queue queue;
  const kiln::Buffer stored(queue, band);
  const kiln::Buffer b(queue, source);
  const kiln::Buffer x(queue, std::vector<float>(n));
  const auto lower = kiln::Matrix<float>::banded(stored, n, n, 1, 0, kiln::Layout::column_major, 2);
  const int iterations = conjugate_gradient(queue, kiln::symmetric(lower, kiln::Triangle::lower), b.vector(),
                                            x.vector(), 1e-6F, 500);

  double squared_error = 0;
  const std::vector<float> found = x.read(queue);
  for (kiln::Index i = 0; i < n; ++i) squared_error += std::pow(found[i] - wanted[i], 2);
  const double error = std::sqrt(squared_error / n);
  std::cout << queue.device_name() << ": " << iterations << " iterations, RMS error " << error << '\n';
  return iterations >= 0 && error < 1e-4 ? 0 : 1;
} catch (const kiln::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
