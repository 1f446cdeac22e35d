// gesvd and gesdd.
#include "lapack_api/routing.hpp"

namespace eigentile::lapack_api {
namespace {

constexpr Index least_order = 24;

/// Each job is gesvd's: A for all vectors, S for the first, O for those in the place of a, or N for none.
template <class T>
void solve(Flag jobu, Flag jobvt, const View<T>& a, Real<T>* s, T* u, const Int* ldu, T* vt,
           const Int* ldvt) {
  const Index m = a.rows;
  const Index n = a.cols;
  const Index k = std::min(m, n);
  const auto left = [&]() -> Output<T> {
    if (is(jobu, 'N')) return {};
    return is(jobu, 'O') ? a.block(0, 0, m, k) : matrix(u, m, is(jobu, 'A') ? m : k, ldu);
  };
  const auto right = [&]() -> Output<T> {
    if (is(jobvt, 'N')) return {};
    return is(jobvt, 'O') ? a.block(0, 0, k, n) : matrix(vt, is(jobvt, 'A') ? n : k, n, ldvt);
  };
  into::svd(a, left(), vector(s, k), right());
}

template <class T>
void gesvd(const Entry& entry, Flag jobu, Flag jobvt, const Int* m, const Int* n, T* a, const Int* lda,
           Real<T>* s, T* u, const Int* ldu, T* vt, const Int* ldvt, const Workspace<T>& given, Int* info) {
  route(
      entry, given, info,
      [&](NextRoutine next, const Workspace<T>& space) {
        next(jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, space.work, space.lwork,
             space.rwork_if_complex(), info);
      },
      [&] {
        const Index k = std::min(*m, *n);
        const Index length = std::max(*m, *n);
        return Demands{
            *m, *n, least_order, {is_complex<T> ? 2 * k + length : std::max(3 * k + length, 5 * k)}};
      },
      [&] { solve(jobu, jobvt, matrix(a, *m, *n, lda), s, u, ldu, vt, ldvt); });
}

template <class T>
Index enough_for_gesdd(Flag jobz, Index k, Index length) {
  if (is(jobz, 'N')) return is_complex<T> ? 2 * k + length : 3 * k + std::max(length, 7 * k);
  if (is(jobz, 'O'))
    return is_complex<T> ? 2 * k * k + 2 * k + length : 3 * k + std::max(length, 5 * k * k + 4 * k);
  if (is(jobz, 'S')) return is_complex<T> ? k * k + 3 * k : 4 * k * k + 7 * k;
  return is_complex<T> ? k * k + 2 * k + length : 4 * k * k + 6 * k + length;
}

template <class T>
void gesdd(const Entry& entry, Flag jobz, const Int* m, const Int* n, T* a, const Int* lda, Real<T>* s, T* u,
           const Int* ldu, T* vt, const Int* ldvt, const Workspace<T>& given, Int* iwork, Int* info) {
  route(
      entry, given, info,
      [&](NextRoutine next, const Workspace<T>& space) {
        next(jobz, m, n, a, lda, s, u, ldu, vt, ldvt, space.work, space.lwork, space.rwork_if_complex(),
             iwork, info);
      },
      [&] {
        return Demands{*m, *n, least_order, {enough_for_gesdd<T>(jobz, std::min(*m, *n), std::max(*m, *n))}};
      },
      [&] {
        // Only the factor of the longer side takes the place of a.
        const Flag of_shorter = is(jobz, 'O') ? "S" : jobz;
        solve(*m >= *n ? jobz : of_shorter, *m >= *n ? of_shorter : jobz, matrix(a, *m, *n, lda), s, u, ldu,
              vt, ldvt);
      });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define EXPORT_REAL(p, T)                                                                                   \
  EIGENTILE_EXPORT p##gesvd_(Flag jobu, Flag jobvt, const Int* m, const Int* n, T* a, const Int* lda, T* s, \
                             T* u, const Int* ldu, T* vt, const Int* ldvt, T* work, const Int* lwork,       \
                             Int* info) {                                                                   \
    gesvd<T>(EIGENTILE_ENTRY, jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, {work, lwork}, info);         \
  }                                                                                                         \
  EIGENTILE_EXPORT p##gesdd_(Flag jobz, const Int* m, const Int* n, T* a, const Int* lda, T* s, T* u,       \
                             const Int* ldu, T* vt, const Int* ldvt, T* work, const Int* lwork, Int* iwork, \
                             Int* info) {                                                                   \
    gesdd<T>(EIGENTILE_ENTRY, jobz, m, n, a, lda, s, u, ldu, vt, ldvt, {work, lwork}, iwork, info);         \
  }

#define EXPORT_COMPLEX(p, T, R)                                                                             \
  EIGENTILE_EXPORT p##gesvd_(Flag jobu, Flag jobvt, const Int* m, const Int* n, T* a, const Int* lda, R* s, \
                             T* u, const Int* ldu, T* vt, const Int* ldvt, T* work, const Int* lwork,       \
                             R* rwork, Int* info) {                                                         \
    gesvd<T>(EIGENTILE_ENTRY, jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, {work, lwork, rwork}, info);  \
  }                                                                                                         \
  EIGENTILE_EXPORT p##gesdd_(Flag jobz, const Int* m, const Int* n, T* a, const Int* lda, R* s, T* u,       \
                             const Int* ldu, T* vt, const Int* ldvt, T* work, const Int* lwork, R* rwork,   \
                             Int* iwork, Int* info) {                                                       \
    gesdd<T>(EIGENTILE_ENTRY, jobz, m, n, a, lda, s, u, ldu, vt, ldvt, {work, lwork, rwork}, iwork, info);  \
  }

EXPORT_REAL(s, float)
EXPORT_REAL(d, double)
EXPORT_COMPLEX(c, std::complex<float>, float)
EXPORT_COMPLEX(z, std::complex<double>, double)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace eigentile::lapack_api
