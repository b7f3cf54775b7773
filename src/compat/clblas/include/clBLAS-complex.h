/* The complex scalars of the clBLAS interface. */
#ifndef CLBLAS_COMPLEX_H_
#define CLBLAS_COMPLEX_H_

#ifdef __APPLE__
#include <OpenCL/cl_platform.h>
#else
#include <CL/cl_platform.h>
#endif

typedef cl_float2 FloatComplex;
typedef cl_double2 DoubleComplex;

/* Both can be assigned to. */
#define CREAL(number) ((number).s[0])
#define CIMAG(number) ((number).s[1])

static __inline FloatComplex floatComplex(float re, float im) {
  FloatComplex number;
  CREAL(number) = re;
  CIMAG(number) = im;
  return number;
}

static __inline DoubleComplex doubleComplex(double re, double im) {
  DoubleComplex number;
  CREAL(number) = re;
  CIMAG(number) = im;
  return number;
}

#endif
