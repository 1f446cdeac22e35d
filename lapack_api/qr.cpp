// geqrf, and orgqr or ungqr.
#include "lapack_api/routing.hpp"

namespace eigentile::lapack_api {
namespace {

constexpr Index least_order = 128;

template <class T>
void geqrf(const Entry& entry, const Int* m, const Int* n, T* a, const Int* lda, T* tau,
           const Workspace<T>& given, Int* info) {
  route(
      entry, given, info,
      [&](NextRoutine next, const Workspace<T>& space) {
        next(m, n, a, lda, tau, space.work, space.lwork, info);
      },
      [&] { return Demands{*m, *n, least_order, {*n}}; },
      [&] {
        const View<T> input = matrix(a, *m, *n, lda);
        into::qr_raw(input, input, vector(tau, std::min(*m, *n)));
      });
}

/// Those of geqrf have no entry above one. Those of geqrfp may, which a GPU's narrow formats could not hold.
template <class T>
void require_modest(const View<T>& reflectors) {
  for (Index j = 0; j < reflectors.cols; ++j) {
    const T* column = &reflectors(0, j);
    if (!std::all_of(column + j + 1, column + reflectors.rows, [](T x) { return std::norm(x) < 4; }))
      throw Declined{"reflectors that are not geqrf's"};
  }
}

template <class T>
void orgqr(const Entry& entry, const Int* m, const Int* n, const Int* k, T* a, const Int* lda, const T* tau,
           const Workspace<T>& given, Int* info) {
  route(
      entry, given, info,
      [&](NextRoutine next, const Workspace<T>& space) {
        next(m, n, k, a, lda, tau, space.work, space.lwork, info);
      },
      [&] { return Demands{*m, *k, least_order, {*n}}; },
      [&] {
        require_modest(matrix(a, *m, *k, lda));
        const detail::Array q = detail::array_of(matrix(a, *m, *n, lda));
        detail::solve_into({"q_from_raw"}, {q, detail::array_of(vector(tau, *k))},
                           detail::OutputArrays{q, std::nullopt}, {});
      });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define EXPORT(p, T, kind)                                                                      \
  EIGENTILE_EXPORT p##geqrf_(const Int* m, const Int* n, T* a, const Int* lda, T* tau, T* work, \
                             const Int* lwork, Int* info) {                                     \
    geqrf<T>(EIGENTILE_ENTRY, m, n, a, lda, tau, {work, lwork}, info);                          \
  }                                                                                             \
  EIGENTILE_EXPORT p##kind##qr_(const Int* m, const Int* n, const Int* k, T* a, const Int* lda, \
                                const T* tau, T* work, const Int* lwork, Int* info) {           \
    orgqr<T>(EIGENTILE_ENTRY, m, n, k, a, lda, tau, {work, lwork}, info);                       \
  }

EXPORT(s, float, org)
EXPORT(d, double, org)
EXPORT(c, std::complex<float>, ung)
EXPORT(z, std::complex<double>, ung)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace eigentile::lapack_api
