// A module that calls its BLAS in each way that a compiler may. Every dot product is 14.
#include "dialect.h"

static const double numbers[] = {1, 2, 3};
static const float floats[] = {1, 2, 3};
// A BLAS with 64-bit integers would run far off the vectors with the 32-bit ones here.
static const Integer sizes[] = {3, 1, 1};
static const Integer* const n = &sizes[0];
static const Integer* const step = &sizes[1];

double by_call(void) {
  volatile double sum = ddot_(n, numbers, step, numbers, step);
  return sum;
}

double by_jump(void) { return cblas_ddot(3, numbers, 1, numbers, 1); }

static __typeof__(&ddot_) volatile copied;
__attribute__((constructor)) static void copy_pointer(void) { copied = ddot_; }

double by_copied_pointer(void) {
  volatile double sum = copied(n, numbers, step, numbers, step);
  return sum;
}

double in_floats(void) { return sdot_(n, floats, step, floats, step); }
double from_first_term(void) { return sdsdot_(&(Integer){2}, floats, floats + 1, step, floats + 1, step); }

#ifdef F2C
#define DOT(name, sum, x) name(&sum, n, x, step, x, step)
#else
#define DOT(name, sum, x) sum = name(n, x, step, x, step)
#endif

double in_complex_floats(void) {
  const float complex x[] = {1 + I, 2 + 2 * I, 3 + 3 * I};
  float complex sum = 0;
  DOT(cdotu_, sum, x);
  return crealf(sum) + cimagf(sum) / 2;
}

double in_complex_doubles(void) {
  const double complex x[] = {I, 2 * I, 3};
  double complex sum = 0;
  DOT(zdotc_, sum, x);
  return creal(sum) + cimag(sum);
}

#ifdef WIDE
// Its low 32 bits are 3.
double of_negative_length(void) { return ddot_(&(Integer){3 - (1L << 32)}, numbers, step, numbers, step); }
#endif

void complain(int position) { xerbla_("DGEMM ", &(Integer){position}, 6); }
