// Floating-point modes and flags, and arguments that share memory.
#include "scenario.h"

#include <fenv.h>
#include <float.h>
#include <fpu_control.h>
#include <math.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

void daxpy_(const int*, const double*, const double*, const int*, double*, const int*);
void dswap_(const int*, double*, const int*, double*, const int*);
void dtrsm_(const char*, const char*, const char*, const char*, const int*, const int*, const double*,
            const double*, const int*, double*, const int*);

static const int one = 1;
static const int four = 4;
enum { reported = FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO };

static double product_of(int n, double left, double right) {
  double* c = filled(n, 0);
  gemm(n, filled(n, left), filled(n, right), 0, c);
  return c[0];
}

SCENARIO(rounding) {
  enum { n = 600 };
  const long double exact = n * ((long double)0.1 * 0.1);
  fesetround(FE_DOWNWARD);
  const double low = product_of(n, 0.1, 0.1);
  fesetround(FE_UPWARD);
  const double high = product_of(n, 0.1, 0.1);
  CHECK(low < exact && exact < high && fegetround() == FE_UPWARD);
}

SCENARIO(flush_to_zero) {
#if defined(__x86_64__)
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#else
  _FPU_SETCW(1 << 24);
#endif
  const double product = product_of(small, DBL_MIN, 0.25);
  CHECK(memcmp(&product, &(double){0}, sizeof product) == 0);
}

SCENARIO(trap_on_overflow) {
  feenableexcept(FE_OVERFLOW);
  product_of(small, DBL_MAX, 2);
}

SCENARIO(trap_on_inexact) {
  feenableexcept(FE_INEXACT);
  multiply(small);
  multiply(shared_among_threads);
}

SCENARIO(flags_stay) {
  multiply(shared_among_threads);
  CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
  feraiseexcept(FE_INVALID);
  multiply(small);
  CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_INVALID);
}

SCENARIO(overflow) { CHECK(isinf(product_of(small, DBL_MAX, 2)) && fetestexcept(reported) == FE_OVERFLOW); }
SCENARIO(invalid) { CHECK(isnan(product_of(small, INFINITY, 0)) && fetestexcept(reported) == FE_INVALID); }
SCENARIO(quiet_nan) { CHECK(isnan(product_of(small, NAN, 1)) && fetestexcept(reported) == 0); }
SCENARIO(quiet_infinity) { CHECK(isinf(product_of(small, INFINITY, 1)) && fetestexcept(reported) == 0); }

SCENARIO(zero_pivot) {
  double b = 1;
  dtrsm_("L", "L", "N", "N", &one, &one, &(double){1}, &(double){0}, &one, &b, &one);
  CHECK(isinf(b) && fetestexcept(reported) == FE_DIVBYZERO);
}

// With little device memory, the other pieces have been delivered by then.
SCENARIO(overflow_in_the_last_piece) {
  enum { n = 192, last = n * n - 1 };
  double* a = filled(n, 1);
  double* c = filled(n, 3);
  c[last] = DBL_MAX;
  gemm(n, a, a, 2, c);
  for (int index = 0; index < last; ++index) CHECK(c[index] == n + 6);
  CHECK(isinf(c[last]) && fetestexcept(reported) == FE_OVERFLOW);
}

// Doubling the first piece twice would overflow.
SCENARIO(large_first_piece) {
  enum { n = 192 };
  double* a = filled(n, 0);
  double* c = filled(n, DBL_MAX / 2);
  gemm(n, a, a, 2, c);
  for (int index = 0; index < n * n; ++index) CHECK(c[index] == DBL_MAX);
  CHECK(fetestexcept(reported) == 0);
}

SCENARIO(axpy_of_nothing_onto_itself) {
  double other[] = {9, 9, 9, 9}, sum[] = {7, 7, 7, 7}, x[] = {1, 2, 3, 4};
  daxpy_(&four, &(double){1}, other, &one, sum, &one);
  daxpy_(&four, &(double){0}, x, &one, x, &one);
  dswap_(&four, x, &one, x, &one);
  for (int index = 0; index < 4; ++index) CHECK(x[index] == index + 1 && sum[index] == 16);
}

SCENARIO(print_aliased_results) {
  double* x = filled(small, 0);
  for (int index = 0; index < small * small; ++index) x[index] = index % 5 - 2;
  daxpy_(&four, &(double){1}, x, &one, x + 1, &one);
  daxpy_(&four, x + 9, x + 20, &one, x + 8, &one);
  daxpy_(&four, &(double){2}, x, &one, x + 30, &(int){0});
  dswap_(&four, x + 40, &one, x + 41, &one);
  gemm(8, x + 100, x + 200, 0, x + 100);
  gemm(8, x + 300, x + 400, 1, x + 410);
  for (int index = 0; index < small * small; ++index) printf("%a\n", x[index]);
}

// The top and bottom halves of one matrix.
SCENARIO(interleaved_blocks) {
  const int half = small / 2, ld = small;
  double* x = filled(small, 1);
  dgemm_("N", "N", &half, &half, &half, &(double){1}, x, &ld, x, &ld, &(double){1}, x + half, &ld);
  CHECK(x[0] == 1 && x[half] == half + 1);
}

SCENARIO(product_onto_its_factor) {
  enum { n = 192 };
  double* a = filled(n, 1);
  gemm(n, a, filled(n, 1), 0, a);
  for (int index = 0; index < n * n; ++index) CHECK(a[index] == n);
}
