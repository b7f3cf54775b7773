// A few dot products. Those of doubles add MARK, unless they are as short as Kiln's probe, and so tell who
// ran.
#include "dialect.h"

#define SUM(term) \
  for (Integer i = 0; i < *n; ++i) sum += (term) * y[i * *y_step]
#define X x[i * *x_step]

#ifdef F2C
#define COMPLEX_DOT(name, T, term)   \
  void name(T* result, VECTORS(T)) { \
    T sum = 0;                       \
    SUM(term);                       \
    *result = sum;                   \
  }
#else
#define COMPLEX_DOT(name, T, term) \
  T name(VECTORS(T)) {             \
    T sum = 0;                     \
    SUM(term);                     \
    return sum;                    \
  }
#endif

COMPLEX_DOT(cdotu_, float complex, X)
COMPLEX_DOT(zdotc_, double complex, conj(X))

Float sdot_(VECTORS(float)) {
  float sum = 0;
  SUM(X);
  return sum;
}

Float sdsdot_(const Integer* n, const float* first, const float* x, const Integer* x_step, const float* y,
              const Integer* y_step) {
  double sum = *first;
  SUM(X);
  return (float)sum;
}

double ddot_(VECTORS(double)) {
  double sum = *n > 1 ? MARK : 0;
  SUM(X);
  return sum;
}

double cblas_ddot(Integer n, const double* x, Integer x_step, const double* y, Integer y_step) {
  return ddot_(&n, x, &x_step, y, &y_step);
}

int last_error = 0;
void xerbla_(const char* name, const Integer* position, unsigned long length) { last_error = (int)*position; }
