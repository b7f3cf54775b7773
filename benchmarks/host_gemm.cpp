// Times square GEMMs on host memory in whichever BLAS the loader provides, and checks samples of the result.
// It knows nothing of Kiln, so the same binary measures OpenBLAS, NVBLAS and `kiln run`.
//
//   c++ -O2 -std=c++20 benchmarks/host_gemm.cpp -o host_gemm -lblas && kiln run ./host_gemm 8192
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <string>
#include <vector>

template <class T>
using Gemm = void(const char*, const char*, const int*, const int*, const int*, const T*, const T*,
                  const int*, const T*, const int*, const T*, T*, const int*, std::size_t, std::size_t);
extern "C" Gemm<float> sgemm_;
extern "C" Gemm<double> dgemm_;

namespace {

template <class T>
bool samples_agree(std::size_t n, const std::vector<T>& a, const std::vector<T>& b, const std::vector<T>& c) {
  std::minstd_rand random;
  for (int sample = 0; sample < 200; ++sample) {
    const std::size_t row = random() % n;
    const std::size_t col = random() % n;
    long double sum = 0;
    for (std::size_t k = 0; k < n; ++k) sum += static_cast<long double>(a[row + k * n]) * b[k + col * n];
    const long double bound = sum * std::numeric_limits<T>::epsilon() * (4 + std::sqrt(n));
    if (!(std::abs(c[row + col * n] - sum) <= bound)) return false;
  }
  return true;
}

template <class T>
bool measure(const char* name, Gemm<T>* gemm, int n) {
  const auto elements = static_cast<std::size_t>(n) * n;
  std::vector<T> a(elements), b(elements), c(elements);
  std::minstd_rand random;
  for (std::vector<T>* factor : {&a, &b})
    std::generate(factor->begin(), factor->end(), [&] { return static_cast<T>(random()) / T{1U << 31}; });

  const T one = 1;
  const T zero = 0;
  const double flops = 2 * std::pow(n, 3);
  const auto time = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call)
      gemm("N", "N", &n, &n, &n, &one, a.data(), &n, b.data(), &n, &zero, c.data(), &n, 1, 1);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  };
  const double first = time(1);
  std::vector<double> batches(3);
  for (double& seconds : batches) seconds = time(1 + static_cast<int>(1e9 / (flops + 2000)));
  std::sort(batches.begin(), batches.end());
  const bool right = samples_agree(n, a, b, c);
  std::printf("%s %d: %.4g ms, %.4g GFLOP/s (first call %.4g ms)%s\n", name, n, batches[1] * 1e3,
              flops / batches[1] / 1e9, first * 1e3, right ? "" : " WRONG");
  std::fflush(stdout);
  return right;
}

}  // namespace

int main(int count, char** sizes) {
  bool right = true;
  for (int size = 1; size < count; ++size) {
    right &= measure("sgemm", sgemm_, std::stoi(sizes[size]));
    right &= measure("dgemm", dgemm_, std::stoi(sizes[size]));
  }
  return right ? 0 : 1;
}
