// syev, syevd, syevr and sygvd, and their Hermitian forms.
#include "lapack_api/routing.hpp"

namespace eigentile::lapack_api {
namespace {

constexpr Index least_order = 24;

Triangle triangle_of(Flag uplo) { return is(uplo, 'U') ? Triangle::upper : Triangle::lower; }

template <class T>
void solve_in_place(Flag jobz, Flag uplo, const View<T>& a, Real<T>* w) {
  into::eigh(a, vector(w, a.rows), is(jobz, 'V') ? Output<T>(a) : Output<T>(), {triangle_of(uplo)});
}

template <class T>
Demands divide_and_conquer_demands(Flag jobz, Index n) {
  if (!is(jobz, 'V')) return {n, n, least_order, {is_complex<T> ? n + 1 : 2 * n + 1, n, 1}};
  return {n,
          n,
          least_order,
          {is_complex<T> ? 2 * n + n * n : 1 + 6 * n + 2 * n * n, 1 + 5 * n + 2 * n * n, 3 + 5 * n}};
}

template <class T>
void syev(const Entry& entry, Flag jobz, Flag uplo, const Int* n, T* a, const Int* lda, Real<T>* w,
          const Workspace<T>& given, Int* info) {
  route(
      entry, given, info,
      [&](NextRoutine next, const Workspace<T>& space) {
        next(jobz, uplo, n, a, lda, w, space.work, space.lwork, space.rwork_if_complex(), info);
      },
      [&] { return Demands{*n, *n, least_order, {(is_complex<T> ? 2 : 3) * Index{*n} - 1}}; },
      [&] { solve_in_place(jobz, uplo, matrix(a, *n, *n, lda), w); });
}

template <class T>
void syevd(const Entry& entry, Flag jobz, Flag uplo, const Int* n, T* a, const Int* lda, Real<T>* w,
           const Workspace<T>& given, Int* info) {
  route(
      entry, given, info,
      [&](NextRoutine next, const Workspace<T>& space) {
        next(jobz, uplo, n, a, lda, w, space.work, space.lwork, space.rwork_if_complex(),
             space.lrwork_if_complex(), space.iwork, space.liwork, info);
      },
      [&] { return divide_and_conquer_demands<T>(jobz, *n); },
      [&] { solve_in_place(jobz, uplo, matrix(a, *n, *n, lda), w); });
}

template <class T, class R = Real<T>>
void syevr(const Entry& entry, Flag jobz, Flag range, Flag uplo, const Int* n, T* a, const Int* lda,
           const R* vl, const R* vu, const Int* il, const Int* iu, const R* abstol, Int* m, R* w, T* z,
           const Int* ldz, Int* isuppz, const Workspace<T>& given, Int* info) {
  const auto solve = [&] {
    const bool has_vectors = is(jobz, 'V');
    EighOptions options{triangle_of(uplo)};
    Range found = is(range, 'I') ? Range{*il - 1, *iu} : Range{0, *n};
    if (is(range, 'V')) {
      const View<T> input = matrix(a, *n, *n, lda);
      const Eigh<T> all = has_vectors ? eigh(input, options) : Eigh<T>{eigvalsh(input, options), {}};
      const auto count_up_to = [&](R bound) {
        return std::ranges::upper_bound(all.values, bound) - all.values.begin();
      };
      found = {count_up_to(*vl), count_up_to(*vu)};
      std::copy_n(all.values.begin() + found.begin, found.size(), w);
      if (has_vectors)
        assign(matrix(z, *n, found.size(), ldz), all.vectors.view().block(0, found.begin, *n, found.size()));
    } else {
      options.subset = found;
      into::eigh(matrix(a, *n, *n, lda), vector(w, found.size()),
                 has_vectors ? Output<T>(matrix(z, *n, found.size(), ldz)) : Output<T>(), options);
    }
    *m = static_cast<Int>(found.size());
    // LAPACK sets the vectors' supports only if it was asked for all.
    for (Index j = 0; has_vectors && !is(range, 'V') && *m == *n && j < *n; ++j) {
      isuppz[2 * j] = 1;
      isuppz[2 * j + 1] = *n;
    }
  };
  route(
      entry, given, info,
      [&](NextRoutine next, const Workspace<T>& space) {
        next(jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, w, z, ldz, isuppz, space.work,
             space.lwork, space.rwork_if_complex(), space.lrwork_if_complex(), space.iwork, space.liwork,
             info);
      },
      [&] {
        const Index order = *n;
        return Demands{order, order, least_order, {(is_complex<T> ? 2 : 26) * order, 24 * order, 10 * order}};
      },
      solve);
}

template <class T>
void sygvd(const Entry& entry, const Int* itype, Flag jobz, Flag uplo, const Int* n, T* a, const Int* lda,
           T* b, const Int* ldb, Real<T>* w, const Workspace<T>& given, Int* info) {
  const auto solve = [&] {
    const Triangle triangle = triangle_of(uplo);
    const View<T> left = matrix(a, *n, *n, lda);
    const View<T> right = matrix(b, *n, *n, ldb);
    const Matrix<T> factor = cholesky(right, triangle);
    into::generalized_eigh(left, right, vector(w, *n), is(jobz, 'V') ? Output<T>(left) : Output<T>(),
                           {*itype, triangle});
    for (Index j = 0; j < *n; ++j) {
      const Range rows = triangle == Triangle::upper ? Range{0, j + 1} : Range{j, *n};
      std::copy_n(&factor(rows.begin, j), rows.size(), &right(rows.begin, j));
    }
  };
  route(
      entry, given, info,
      [&](NextRoutine next, const Workspace<T>& space) {
        next(itype, jobz, uplo, n, a, lda, b, ldb, w, space.work, space.lwork, space.rwork_if_complex(),
             space.lrwork_if_complex(), space.iwork, space.liwork, info);
      },
      [&] { return divide_and_conquer_demands<T>(jobz, *n); }, solve);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define EXPORT_REAL(p, T)                                                                                 \
  EIGENTILE_EXPORT p##syev_(Flag jobz, Flag uplo, const Int* n, T* a, const Int* lda, T* w, T* work,      \
                            const Int* lwork, Int* info) {                                                \
    syev<T>(EIGENTILE_ENTRY, jobz, uplo, n, a, lda, w, {work, lwork}, info);                              \
  }                                                                                                       \
  EIGENTILE_EXPORT p##syevd_(Flag jobz, Flag uplo, const Int* n, T* a, const Int* lda, T* w, T* work,     \
                             const Int* lwork, Int* iwork, const Int* liwork, Int* info) {                \
    syevd<T>(EIGENTILE_ENTRY, jobz, uplo, n, a, lda, w, {work, lwork, nullptr, nullptr, iwork, liwork},   \
             info);                                                                                       \
  }                                                                                                       \
  EIGENTILE_EXPORT p##syevr_(Flag jobz, Flag range, Flag uplo, const Int* n, T* a, const Int* lda,        \
                             const T* vl, const T* vu, const Int* il, const Int* iu, const T* abstol,     \
                             Int* m, T* w, T* z, const Int* ldz, Int* isuppz, T* work, const Int* lwork,  \
                             Int* iwork, const Int* liwork, Int* info) {                                  \
    syevr<T>(EIGENTILE_ENTRY, jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, w, z, ldz, isuppz, \
             {work, lwork, nullptr, nullptr, iwork, liwork}, info);                                       \
  }                                                                                                       \
  EIGENTILE_EXPORT p##sygvd_(const Int* itype, Flag jobz, Flag uplo, const Int* n, T* a, const Int* lda,  \
                             T* b, const Int* ldb, T* w, T* work, const Int* lwork, Int* iwork,           \
                             const Int* liwork, Int* info) {                                              \
    sygvd<T>(EIGENTILE_ENTRY, itype, jobz, uplo, n, a, lda, b, ldb, w,                                    \
             {work, lwork, nullptr, nullptr, iwork, liwork}, info);                                       \
  }

#define EXPORT_COMPLEX(p, T, R)                                                                             \
  EIGENTILE_EXPORT p##heev_(Flag jobz, Flag uplo, const Int* n, T* a, const Int* lda, R* w, T* work,        \
                            const Int* lwork, R* rwork, Int* info) {                                        \
    syev<T>(EIGENTILE_ENTRY, jobz, uplo, n, a, lda, w, {work, lwork, rwork}, info);                         \
  }                                                                                                         \
  EIGENTILE_EXPORT p##heevd_(Flag jobz, Flag uplo, const Int* n, T* a, const Int* lda, R* w, T* work,       \
                             const Int* lwork, R* rwork, const Int* lrwork, Int* iwork, const Int* liwork,  \
                             Int* info) {                                                                   \
    syevd<T>(EIGENTILE_ENTRY, jobz, uplo, n, a, lda, w, {work, lwork, rwork, lrwork, iwork, liwork}, info); \
  }                                                                                                         \
  EIGENTILE_EXPORT p##heevr_(Flag jobz, Flag range, Flag uplo, const Int* n, T* a, const Int* lda,          \
                             const R* vl, const R* vu, const Int* il, const Int* iu, const R* abstol,       \
                             Int* m, R* w, T* z, const Int* ldz, Int* isuppz, T* work, const Int* lwork,    \
                             R* rwork, const Int* lrwork, Int* iwork, const Int* liwork, Int* info) {       \
    syevr<T>(EIGENTILE_ENTRY, jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, w, z, ldz, isuppz,   \
             {work, lwork, rwork, lrwork, iwork, liwork}, info);                                            \
  }                                                                                                         \
  EIGENTILE_EXPORT p##hegvd_(const Int* itype, Flag jobz, Flag uplo, const Int* n, T* a, const Int* lda,    \
                             T* b, const Int* ldb, R* w, T* work, const Int* lwork, R* rwork,               \
                             const Int* lrwork, Int* iwork, const Int* liwork, Int* info) {                 \
    sygvd<T>(EIGENTILE_ENTRY, itype, jobz, uplo, n, a, lda, b, ldb, w,                                      \
             {work, lwork, rwork, lrwork, iwork, liwork}, info);                                            \
  }

EXPORT_REAL(s, float)
EXPORT_REAL(d, double)
EXPORT_COMPLEX(c, std::complex<float>, float)
EXPORT_COMPLEX(z, std::complex<double>, double)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace eigentile::lapack_api
