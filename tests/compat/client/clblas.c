#define CL_TARGET_OPENCL_VERSION 120
#include <clAmdBlas.h>
#include <clBLAS.version.h>

#include "square.h"

int main(void) {
  Square s = start_square();
  const FloatComplex number = floatComplex(1, 2);
  cl_uint minor = 0;
  clAmdBlasSetup();
  clAmdBlasGetVersion(NULL, &minor, NULL);
  if (minor != clblasVersionMinor || CIMAG(number) != 2) return 1;
  return check_square(s, clAmdBlasSgemm(clAmdBlasRowMajor, clAmdBlasNoTrans, clAmdBlasNoTrans, 2, 2, 2, 1,
                                        s.a, 2, s.a, 2, 0, s.c, 2, 1, &s.queue, 0, NULL, NULL));
}
