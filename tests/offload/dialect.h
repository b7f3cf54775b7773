// The conventions that dialect_blas.c and its callers are compiled with.
#pragma once

#include <complex.h>
#include <stdint.h>

#ifdef WIDE
typedef int64_t Integer;
#else
typedef int32_t Integer;
#endif

#define VECTORS(T) const Integer *n, const T *x, const Integer *x_step, const T *y, const Integer *y_step

#ifdef F2C
typedef double Float;
void cdotu_(float complex* result, VECTORS(float complex));
void zdotc_(double complex* result, VECTORS(double complex));
#else
typedef float Float;
float complex cdotu_(VECTORS(float complex));
double complex zdotc_(VECTORS(double complex));
#endif

Float sdot_(VECTORS(float));
Float sdsdot_(const Integer* n, const float* first, const float* x, const Integer* x_step, const float* y,
              const Integer* y_step);
double ddot_(VECTORS(double));
double cblas_ddot(Integer n, const double* x, Integer x_step, const double* y, Integer y_step);
void xerbla_(const char* name, const Integer* position, unsigned long length);
