#include <stdint.h>
#include <stdio.h>

void dgeqrf_(const int64_t* m, const int64_t* n, double* a, const int64_t* lda, double* tau, double* work,
             const int64_t* lwork, int64_t* info);

int main(void) {
  /* Its lower half would pass for a size that we take. */
  const int64_t m = (INT64_C(1) << 32) + 500;
  const int64_t n = 500;
  int64_t info = -1;
  dgeqrf_(&m, &n, NULL, &m, NULL, NULL, &n, &info);
  return puts(info == m ? "right" : "wrong") < 0;
}
