/* As much of a LAPACK with 64-bit integers as the test needs. */
#include <stdint.h>

void ilaver_(int64_t* major, int64_t* minor, int64_t* patch) {
  *major = 3;
  *minor = *patch = 0;
}

/* It answers with the rows, so that the caller can tell who was reached. */
void dgeqrf_(const int64_t* m, const int64_t* n, double* a, const int64_t* lda, double* tau, double* work,
             const int64_t* lwork, int64_t* info) {
  (void)n, (void)a, (void)lda, (void)tau, (void)work, (void)lwork;
  *info = *m;
}
