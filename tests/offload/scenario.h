// For programs that know nothing of Kiln, and run the one scenario that their first argument names.
#pragma once

#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define SCENARIO(name)                                                             \
  static void name(void);                                                          \
  __attribute__((constructor)) static void offer_##name(int count, char** words) { \
    if (count > 1 && strcmp(words[1], #name) == 0) chosen = name;                  \
  }                                                                                \
  static void name(void)

static void (*chosen)(void);

static void fail(int line, const char* condition) {
  fprintf(stderr, "line %d: not %s\n", line, condition);
  _exit(1);
}

void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*,
            const int*, const double*, const int*, const double*, double*, const int*);

static double* filled(int n, double value) {
  double* matrix = malloc(sizeof(double) * n * n);
  CHECK(matrix != NULL);
  for (int index = 0; index < n * n; ++index) matrix[index] = value;
  return matrix;
}

static void gemm(int n, const double* a, const double* b, double beta, double* c) {
  const double alpha = 1;
  dgemm_("N", "N", &n, &n, &n, &alpha, a, &n, b, &n, &beta, c, &n);
}

// An element that is updated twice, or not at all, comes out wrong.
static void multiply(int n) {
  double* a = filled(n, 1);
  double* c = filled(n, 3);
  gemm(n, a, a, 2, c);
  for (int index = 0; index < n * n; ++index) CHECK(c[index] == n + 6);
  free(a);
  free(c);
}

enum { small = 24, shared_among_threads = 300 };

int main(void) {
  CHECK(chosen != NULL);
  chosen();
}
