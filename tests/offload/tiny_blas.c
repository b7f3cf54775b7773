// A BLAS whose Fortran functions are built on its CBLAS. They only count their calls, in c[0].

void cblas_dgemm(int layout, int trans_a, int trans_b, int m, int n, int k, double alpha, const double* a,
                 int lda, const double* b, int ldb, double beta, double* c, int ldc) {
  ++*c;
}

void dgemm_(const char* trans_a, const char* trans_b, const int* m, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
            const double* beta, double* c, const int* ldc) {
  cblas_dgemm(102, 111, 111, *m, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc);
}

// By these, Kiln learns the width of the integers.
double cblas_ddot(int n, const double* x, int x_step, const double* y, int y_step) { return n * *x * *y; }

double ddot_(const int* n, const double* x, const int* x_step, const double* y, const int* y_step) {
  return cblas_ddot(*n, x, *x_step, y, *y_step);
}
