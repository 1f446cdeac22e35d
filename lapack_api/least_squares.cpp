// gels and gelsd.
#include "lapack_api/routing.hpp"

namespace eigentile::lapack_api {
namespace {

/// c = op(Q) c. It takes a small part of the time, so it is the next LAPACK's.
template <class T>
void apply_reflectors(const Entry& entry, Op op, const RawQr<T>& factors, const Matrix<T>& c) {
  const NextRoutine ormqr =
      find_next(entry.symbol[0] + std::string(is_complex<T> ? "unmqr_" : "ormqr_"), entry.caller);
  const Flag trans = op == Op::none ? "N" : (is_complex<T> ? "C" : "T");
  const auto m = static_cast<Int>(c.rows());
  const auto n = static_cast<Int>(c.cols());
  const auto k = static_cast<Int>(factors.tau.rows());
  const auto call = [&](T* work, Int lwork) {
    Int info = 0;
    ormqr(Flag{"L"}, trans, &m, &n, &k, factors.h.data(), &m, factors.tau.data(), c.data(), &m, work, &lwork,
          &info);
  };
  T best{};
  call(&best, -1);
  const Matrix<T> work(std::max<Index>(static_cast<Index>(std::real(best)), n), 1);
  call(work.data(), static_cast<Int>(work.size()));
}

/// Callers read the factorisation in a, and the residuals below the solution in b.
template <class T>
void solve_at_full_rank(const Entry& entry, bool transposes, const View<T>& a, const View<T>& b) {
  const bool is_wide = a.rows < a.cols;
  const RawQr<T> factors = qr_raw(is_wide ? a.adjoint() : a);
  const Index k = factors.tau.rows();
  const View<T> r = factors.h.view().block(0, 0, k, k);
  const Matrix<T> c(b.rows, b.cols);
  const View<T> top = c.view().block(0, 0, k, b.cols);
  if (transposes == is_wide) {
    assign(c.view(), b);
    apply_reflectors(entry, Op::adjoint, factors, c);
    into::solve_triangular(r, top, top, {Triangle::upper});
  } else {
    std::ranges::fill(c, T{});
    into::solve_triangular(r.adjoint(), b.block(0, 0, k, b.cols), top, {Triangle::lower});
    apply_reflectors(entry, Op::none, factors, c);
  }
  // LAPACK scales first, so it may still succeed.
  if (!std::ranges::all_of(c, [](T x) { return std::isfinite(std::abs(x)); })) throw Declined{"an overflow"};
  assign(b, c.view());
  assign(a, is_wide ? factors.h.view().adjoint() : factors.h.view());
}

template <class T>
void gels(const Entry& entry, Flag trans, const Int* m, const Int* n, const Int* nrhs, T* a, const Int* lda,
          T* b, const Int* ldb, const Workspace<T>& given, Int* info) {
  route(
      entry, given, info,
      [&](NextRoutine next, const Workspace<T>& space) {
        next(trans, m, n, nrhs, a, lda, b, ldb, space.work, space.lwork, info);
      },
      [&] {
        const Index k = std::min(*m, *n);
        return Demands{*nrhs > 0 ? *m : 0, *n, 128, {k + std::max<Index>(k, *nrhs)}};
      },
      [&] {
        solve_at_full_rank(entry, !is(trans, 'N'), matrix(a, *m, *n, lda),
                           matrix(b, std::max(*m, *n), *nrhs, ldb));
      });
}

template <class T, class R = Real<T>>
Index solve_at_any_rank(const View<T>& a, const View<T>& b, R* s, R rcond) {
  const double cutoff = rcond > R{0} && rcond < R{1} ? rcond : std::numeric_limits<R>::epsilon() / 2;
  const Lstsq<T> fit = lstsq(a, b.block(0, 0, a.rows, b.cols), {cutoff});
  if (!std::ranges::all_of(fit.residuals, [](R sum) { return std::isfinite(sum); }))
    throw Declined{"an overflow"};
  std::ranges::copy(fit.singular_values, s);
  assign(b.block(0, 0, a.cols, b.cols), fit.x.view());
  // Of the rows below the solution, LAPACK promises only the sum of squares.
  for (Index j = 0; j < fit.residuals.size(); ++j) {
    std::fill_n(&b(a.cols, j), a.rows - a.cols, T{});
    b(a.cols, j) = std::sqrt(fit.residuals[j]);
  }
  return fit.rank;
}

template <class T, class R = Real<T>>
void gelsd(const Entry& entry, const Int* m, const Int* n, const Int* nrhs, T* a, const Int* lda, T* b,
           const Int* ldb, R* s, const R* rcond, Int* rank, const Workspace<T>& given, Int* info) {
  route(
      entry, given, info,
      [&](NextRoutine next, const Workspace<T>& space) {
        next(m, n, nrhs, a, lda, b, ldb, s, rcond, rank, space.work, space.lwork, space.rwork_if_complex(),
             space.iwork, info);
      },
      // The least workspace depends on LAPACK's own tuning, so only the answer to its query is enough.
      [&] { return Demands{*nrhs > 0 ? *m : 0, *n, 24, {std::numeric_limits<Index>::max()}}; },
      [&] {
        *rank = static_cast<Int>(
            solve_at_any_rank(matrix(a, *m, *n, lda), matrix(b, std::max(*m, *n), *nrhs, ldb), s, *rcond));
      });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define EXPORT_GELS(p, T)                                                                                  \
  EIGENTILE_EXPORT p##gels_(Flag trans, const Int* m, const Int* n, const Int* nrhs, T* a, const Int* lda, \
                            T* b, const Int* ldb, T* work, const Int* lwork, Int* info) {                  \
    gels<T>(EIGENTILE_ENTRY, trans, m, n, nrhs, a, lda, b, ldb, {work, lwork}, info);                      \
  }

#define EXPORT_REAL(p, T)                                                                                \
  EXPORT_GELS(p, T)                                                                                      \
  EIGENTILE_EXPORT p##gelsd_(const Int* m, const Int* n, const Int* nrhs, T* a, const Int* lda, T* b,    \
                             const Int* ldb, T* s, const T* rcond, Int* rank, T* work, const Int* lwork, \
                             Int* iwork, Int* info) {                                                    \
    gelsd<T>(EIGENTILE_ENTRY, m, n, nrhs, a, lda, b, ldb, s, rcond, rank,                                \
             {work, lwork, nullptr, nullptr, iwork}, info);                                              \
  }

#define EXPORT_COMPLEX(p, T, R)                                                                          \
  EXPORT_GELS(p, T)                                                                                      \
  EIGENTILE_EXPORT p##gelsd_(const Int* m, const Int* n, const Int* nrhs, T* a, const Int* lda, T* b,    \
                             const Int* ldb, R* s, const R* rcond, Int* rank, T* work, const Int* lwork, \
                             R* rwork, Int* iwork, Int* info) {                                          \
    gelsd<T>(EIGENTILE_ENTRY, m, n, nrhs, a, lda, b, ldb, s, rcond, rank,                                \
             {work, lwork, rwork, nullptr, iwork}, info);                                                \
  }

EXPORT_REAL(s, float)
EXPORT_REAL(d, double)
EXPORT_COMPLEX(c, std::complex<float>, float)
EXPORT_COMPLEX(z, std::complex<double>, double)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace eigentile::lapack_api
