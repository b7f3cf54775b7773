// A CBLAS that crashes, hangs, is wrong, or for once is right.
#include <unistd.h>

#include <csignal>

#pragma GCC visibility push(default)
extern "C" {

void cblas_sscal(int, float, float*, int) { raise(SIGKILL); }
void cblas_scopy(int, const float*, int, float*, int) { pause(); }
void cblas_sswap(int, float*, int, float*, int) {}
void cblas_saxpy(int n, float alpha, const float* x, int, float* y, int) {
  for (int i = 0; i < n; ++i) y[i] += alpha * x[i];
}
}
#pragma GCC visibility pop
