#include "bench/rivals/openblas.hpp"

#include <cblas.h>
#include <lapack.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "bench/rivals/vendor.hpp"

namespace eigentile::bench::openblas {
namespace {

/// Asks `routine(work, lwork, info)` for its best workspace, and binds it to one with `spare` more entries.
template <class T, class Routine>
TimedCall with_workspace(const char* name, const Routine& routine, Index spare = 0) {
  const int query = -1;
  T wanted{};
  int query_info = 0;
  routine(&wanted, &query, &query_info);
  check_info(query_info, name);
  // In single precision the size may have been rounded down.
  const auto enough = std::nextafter(std::real(wanted), std::numeric_limits<Real<T>>::infinity());
  const int size = to_int(static_cast<Index>(enough) + spare);

  return [name, routine, size, work = Matrix<T>(size, 1)](Stopwatch& watch) {
    int info = 0;
    watch.time([&] { routine(work.data(), &size, &info); });
    check_info(info, name);
  };
}

CBLAS_TRANSPOSE flag(Op op) { return op == Op::none ? CblasNoTrans : CblasConjTrans; }

/// CBLAS takes complex scalars by address.
template <class T>
auto scalar(const T& value) {
  if constexpr (is_complex<T>) {
    return &value;
  } else {
    return value;
  }
}

}  // namespace

std::string configuration() { return openblas_get_config(); }

void set_threads(int threads) { openblas_set_num_threads(threads); }

template <Scalar T>
void gemm(T alpha, Op op_a, const Matrix<T>& a, Op op_b, const Matrix<T>& b, T beta, const Matrix<T>& c) {
  const auto routine = by_prefix<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm);
  const auto [m, n] = IntExtents(c);
  const int k = to_int(op_a == Op::none ? a.cols() : a.rows());
  const int lda = to_int(a.rows());
  const int ldb = to_int(b.rows());
  routine(CblasColMajor, flag(op_a), flag(op_b), m, n, k, scalar(alpha), a.data(), lda, b.data(), ldb,
          scalar(beta), c.data(), m);
}

template <class T>
TimedCall Lapack<T>::eigh(const Matrix<T>& a, const Matrix<Real<T>>& values, bool with_vectors) {
  const auto syevd = by_prefix<T>(ssyevd_, dsyevd_, cheevd_, zheevd_);
  const char* job = with_vectors ? "V" : "N";
  const Index order = a.rows();
  const Matrix<int> iwork(3 + 5 * order, 1);
  const Matrix<Real<T>> rwork(is_complex<T> ? 1 + 5 * order + (with_vectors ? 2 * order * order : 0) : 0, 1);
  // heevd asks for too little for its back-transformation to be blocked: that takes a panel and a T factor.
  constexpr Index block = 64;
  const Index spare = block * (order + block + 1);

  const auto routine = [=, n = to_int(order)](T* work, const int* lwork, int* info) {
    const int liwork = to_int(iwork.size());
    if constexpr (is_complex<T>) {
      const int lrwork = to_int(rwork.size());
      syevd(job, "L", &n, a.data(), &n, values.data(), work, lwork, rwork.data(), &lrwork, iwork.data(),
            &liwork, info, 1, 1);
    } else {
      syevd(job, "L", &n, a.data(), &n, values.data(), work, lwork, iwork.data(), &liwork, info, 1, 1);
    }
  };
  return with_workspace<T>("syevd", routine, spare);
}

template <class T>
TimedCall Lapack<T>::qr(const Matrix<T>& a, const Matrix<T>& tau) {
  const auto geqrf = by_prefix<T>(sgeqrf_, dgeqrf_, cgeqrf_, zgeqrf_);
  return with_workspace<T>("geqrf", [=](T* work, const int* lwork, int* info) {
    const auto [m, n] = IntExtents(a);
    geqrf(&m, &n, a.data(), &m, tau.data(), work, lwork, info);
  });
}

template <class T>
TimedCall Lapack<T>::form_q(const Matrix<T>& a, const Matrix<T>& tau) {
  const auto orgqr = by_prefix<T>(sorgqr_, dorgqr_, cungqr_, zungqr_);
  return with_workspace<T>("orgqr", [=](T* work, const int* lwork, int* info) {
    const int m = to_int(a.rows());
    const int k = to_int(tau.size());
    orgqr(&m, &k, &k, a.data(), &m, tau.data(), work, lwork, info);
  });
}

template <class T>
TimedCall Lapack<T>::svd(const Matrix<T>& a, const Factors<T>& factors, bool with_vectors) {
  const auto gesdd = by_prefix<T>(sgesdd_, dgesdd_, cgesdd_, zgesdd_);
  const char* job = with_vectors ? "S" : "N";
  const Index shorter = std::min(a.rows(), a.cols());
  const Index longer = std::max(a.rows(), a.cols());
  const Matrix<int> iwork(8, shorter);
  const Index rwork_rows = with_vectors ? std::max(5 * shorter + 7, 2 * (longer + shorter) + 1) : 7;
  const Matrix<Real<T>> rwork(is_complex<T> ? rwork_rows : 0, shorter);

  return with_workspace<T>("gesdd", [=, k = to_int(shorter)](T* work, const int* lwork, int* info) {
    const auto [m, n] = IntExtents(a);
    T* u = factors.left.data();
    Real<T>* s = factors.values.data();
    T* vh = factors.right.data();
    if constexpr (is_complex<T>) {
      gesdd(job, &m, &n, a.data(), &m, s, u, &m, vh, &k, work, lwork, rwork.data(), iwork.data(), info, 1);
    } else {
      gesdd(job, &m, &n, a.data(), &m, s, u, &m, vh, &k, work, lwork, iwork.data(), info, 1);
    }
  });
}

#define EIGENTILE_INSTANTIATE(T)                                                          \
  template void gemm(T, Op, const Matrix<T>&, Op, const Matrix<T>&, T, const Matrix<T>&); \
  template struct Lapack<T>;
EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_INSTANTIATE)

}  // namespace eigentile::bench::openblas
