/* The C API: C99, for C and for any language that can call it. See docs/c-api.md.
 *
 * The caller owns all memory. A call is complete on return unless it asks not to be, and any thread may make
 * any call. */
#ifndef EIGENTILE_H
#define EIGENTILE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases may add codes: take any but EIGENTILE_OK for a failure. */
typedef int32_t eigentile_status;
enum {
  EIGENTILE_OK = 0,
  /* NaN or Inf in the part of an input that is read. */
  EIGENTILE_NON_FINITE_INPUT = 1,
  /* An iteration did not converge. */
  EIGENTILE_NUMERICAL_ERROR = 2,
  /* A wrong shape, type, option, setting or environment variable. */
  EIGENTILE_INVALID_ARGUMENT = 3,
  EIGENTILE_OUT_OF_MEMORY = 4,
  /* Nothing to run on, or a failure of CUDA or of the operating system. */
  EIGENTILE_RESOURCE_ERROR = 5,
  EIGENTILE_INTERNAL_ERROR = 6,
  /* A Hermitian matrix has no Cholesky factor, or an eigenvalue at which the function is not defined. */
  EIGENTILE_NOT_POSITIVE_DEFINITE = 7,
  /* A triangular matrix has a zero on its diagonal. */
  EIGENTILE_SINGULAR_MATRIX = 8
};

/* Why this thread's last failed call failed. The text lasts until its next failure. */
const char* eigentile_last_error(void);

/* Element types. A complex number is a real part followed by an imaginary one. */
enum {
  EIGENTILE_FLOAT32 = 1,
  EIGENTILE_FLOAT64 = 2,
  EIGENTILE_COMPLEX64 = 3,
  EIGENTILE_COMPLEX128 = 4,
  /* For ranks only. */
  EIGENTILE_INT64 = 5
};

#define EIGENTILE_HOST 0
#define EIGENTILE_GPU(cuda_ordinal) (1 + (cuda_ordinal))

/* Flags of an array. To transpose one, swap its `rows` and `cols` and toggle EIGENTILE_ROW_MAJOR. */
enum {
  EIGENTILE_ROW_MAJOR = 1,
  /* For inputs: the matrix is the complex conjugate of what is stored. */
  EIGENTILE_CONJUGATED = 2
};

/* A matrix, or the first of a batch. A vector has one column. The members after `cols` may be left zero. */
typedef struct eigentile_array {
  void* data;
  int32_t type;
  int64_t rows;
  int64_t cols;
  /* Elements from one column to the next, or if row-major from one row. Zero means packed. */
  int64_t ld;
  /* Elements from one matrix of a batch to the next. Zero repeats an input. */
  int64_t stride;
  /* EIGENTILE_HOST or EIGENTILE_GPU(ordinal); the same for all arrays of a call. */
  int32_t device;
  uint32_t flags;
} eigentile_array;

/* On a GPU, the call returns once its work is queued on `stream`. On any device, a matrix that fails gets NaN
 * for its results, and the call succeeds. */
enum { EIGENTILE_NO_WAIT = 1 };

/* Later releases may append members, for which zero will be the default. */
typedef struct eigentile_options {
  /* sizeof(eigentile_options) */
  size_t size;
  /* The cudaStream_t that produces GPU input. The call is ordered after the work queued there. */
  void* stream;
  /* Host memory for `count` codes. With it, a matrix that fails gets its code and NaN for its results, and
   * the call succeeds. */
  eigentile_status* statuses;
  /* For eigh and eigvalsh: only the eigenpairs from `subset_begin` to `subset_end` - 1, if either is set. For
   * svd and svdvals: only the `subset_end` largest triplets, if that is set. */
  int64_t subset_begin;
  int64_t subset_end;
  /* As `statuses`, but in the memory of the arrays' device, so that the call need not wait for them. */
  eigentile_status* device_statuses;
  /* EIGENTILE_NO_WAIT, or zero. */
  uint64_t flags;
} eigentile_options;

enum { EIGENTILE_LOWER = 0, EIGENTILE_UPPER = 1 };

/* Each solver takes `count` matrices `a` of m x n, with k = min(m, n). `options` may be null, and so may any
 * output that is not wanted. An output may overlap an input. If a call fails, its other outputs may hold
 * anything. */

/* `values` is n x 1, real and ascending. `vectors` is n x n. Only `triangle` of `a` is read. */
eigentile_status eigentile_eigh(int64_t count, const eigentile_array* a, int32_t triangle,
                                const eigentile_array* values, const eigentile_array* vectors,
                                const eigentile_options* options);
eigentile_status eigentile_eigvalsh(int64_t count, const eigentile_array* a, int32_t triangle,
                                    const eigentile_array* values, const eigentile_options* options);

/* The same for a x = w b x if `type` is 1, a b x = w x if 2, and b a x = w x if 3. `b` is positive definite.
 */
eigentile_status eigentile_generalized_eigh(int64_t count, const eigentile_array* a, const eigentile_array* b,
                                            int32_t type, int32_t triangle, const eigentile_array* values,
                                            const eigentile_array* vectors, const eigentile_options* options);

/* `values` is n x 1 and `vectors` is n x n. Both are complex. */
eigentile_status eigentile_eig(int64_t count, const eigentile_array* a, const eigentile_array* values,
                               const eigentile_array* vectors, const eigentile_options* options);
eigentile_status eigentile_eigvals(int64_t count, const eigentile_array* a, const eigentile_array* values,
                                   const eigentile_options* options);

/* `u` is m x k or m x m. `s` is k x 1, real and descending. `vh` is k x n or n x n. */
eigentile_status eigentile_svd(int64_t count, const eigentile_array* a, const eigentile_array* u,
                               const eigentile_array* s, const eigentile_array* vh,
                               const eigentile_options* options);
eigentile_status eigentile_svdvals(int64_t count, const eigentile_array* a, const eigentile_array* s,
                                   const eigentile_options* options);

/* a = u p. `u` is m x n with orthonormal columns or rows, and `p` is n x n and positive semidefinite. */
eigentile_status eigentile_polar(int64_t count, const eigentile_array* a, const eigentile_array* u,
                                 const eigentile_array* p, const eigentile_options* options);

/* Functions of the Hermitian matrix a + shift I, of which only `triangle` is read. `result` is n x n. */
eigentile_status eigentile_matrix_powerh(int64_t count, const eigentile_array* a, int32_t triangle, double p,
                                         double shift, const eigentile_array* result,
                                         const eigentile_options* options);
eigentile_status eigentile_matrix_sqrth(int64_t count, const eigentile_array* a, int32_t triangle,
                                        double shift, const eigentile_array* result,
                                        const eigentile_options* options);
eigentile_status eigentile_matrix_logh(int64_t count, const eigentile_array* a, int32_t triangle,
                                       double shift, const eigentile_array* result,
                                       const eigentile_options* options);
eigentile_status eigentile_matrix_exph(int64_t count, const eigentile_array* a, int32_t triangle,
                                       double shift, const eigentile_array* result,
                                       const eigentile_options* options);

/* Singular values up to `atol`, or `rtol` times the largest, count as zero. A negative `rtol` asks for the
 * default. `result` is n x m, and `rank` is 1 x 1, of EIGENTILE_INT64. */
eigentile_status eigentile_pinv(int64_t count, const eigentile_array* a, double atol, double rtol,
                                const eigentile_array* result, const eigentile_options* options);
eigentile_status eigentile_matrix_rank(int64_t count, const eigentile_array* a, double atol, double rtol,
                                       const eigentile_array* rank, const eigentile_options* options);

/* `condition` is 1 x 1 and real: the largest singular value over the least. */
eigentile_status eigentile_cond(int64_t count, const eigentile_array* a, const eigentile_array* condition,
                                const eigentile_options* options);

/* a = l l^H or a = r^H r. It reads `triangle` of `a`, and `factor` is zero outside that triangle. */
eigentile_status eigentile_cholesky(int64_t count, const eigentile_array* a, int32_t triangle,
                                    const eigentile_array* factor, const eigentile_options* options);

/* a x = b, for `triangle` of `a`. With `unit_diagonal` set, the diagonal is not read. `b` and `x` are n x p.
 */
eigentile_status eigentile_solve_triangular(int64_t count, const eigentile_array* a, int32_t triangle,
                                            int32_t unit_diagonal, const eigentile_array* b,
                                            const eigentile_array* x, const eigentile_options* options);

/* `q` is m x k or m x m. `r` is k x n. */
eigentile_status eigentile_qr(int64_t count, const eigentile_array* a, const eigentile_array* q,
                              const eigentile_array* r, const eigentile_options* options);

/* Overwrites `a` with R and the reflectors, as LAPACK's geqrf does. `tau` is k x 1. */
eigentile_status eigentile_geqrf(int64_t count, const eigentile_array* a, const eigentile_array* tau,
                                 const eigentile_options* options);

/* `b` is m x p and `x` is n x p. Singular values up to a positive `rcond` times the largest count as zero,
 * and with an `rcond` of zero only exact singularity lowers the rank. A negative one asks for a rank that
 * depends neither on the columns' units nor on m. `residuals` is p x 1 and real: the sums of squares of
 * b - a x. `rank` is 1 x 1, of EIGENTILE_INT64. `s` is as for svd. */
eigentile_status eigentile_lstsq(int64_t count, const eigentile_array* a, const eigentile_array* b,
                                 double rcond, const eigentile_array* x, const eigentile_array* residuals,
                                 const eigentile_array* rank, const eigentile_array* s,
                                 const eigentile_options* options);

/* c = a b. `b` is n x p and `c` is m x p. */
eigentile_status eigentile_matmul(int64_t count, const eigentile_array* a, const eigentile_array* b,
                                  const eigentile_array* c, const eigentile_options* options);

/* Neither is required: the first call that needs the workers starts them, also after a stop. */
eigentile_status eigentile_start(void);
eigentile_status eigentile_stop(void);

/* Overrides an environment variable, as in eigentile_set("EIGENTILE_CPU_BUDGET", "4"). */
eigentile_status eigentile_set(const char* variable, const char* value);

/* The most threads that may compute at once. */
eigentile_status eigentile_cpu_budget(int32_t* threads);

/* The library's own bytes on a device, or in page-locked host memory: in use, their peak, and kept for the
 * next call. Any may be null. */
#define EIGENTILE_PINNED (-1)
eigentile_status eigentile_memory_usage(int32_t device, size_t* in_use, size_t* peak, size_t* cached);
eigentile_status eigentile_release_cached_memory(void);

/* Of the loaded library, such as "1.2.3". */
const char* eigentile_version(void);

#ifdef __cplusplus
}
#endif

#endif
