// The system's shared OpenBLAS: the rival on the CPU, and the products that check results there.
// The library's own copy is hidden, so the two share neither symbols nor threads.
#pragma once

#include <string>

#include "bench/solvers/solver.hpp"

namespace eigentile::bench::openblas {

std::string configuration();
void set_threads(int threads);

/// c = alpha op(a) op(b) + beta c
template <Scalar T>
void gemm(T alpha, Op op_a, const Matrix<T>& a, Op op_b, const Matrix<T>& b, T beta, const Matrix<T>& c);

/// A Vendor for RivalSolver.
template <class T>
struct Lapack {
  /// gesdd returns V^H.
  static constexpr Op right_vectors_op = Op::none;

  static TimedCall eigh(const Matrix<T>& a, const Matrix<Real<T>>& values, bool with_vectors);
  static TimedCall qr(const Matrix<T>& a, const Matrix<T>& tau);
  static TimedCall form_q(const Matrix<T>& a, const Matrix<T>& tau);
  static TimedCall svd(const Matrix<T>& a, const Factors<T>& factors, bool with_vectors);
};

}  // namespace eigentile::bench::openblas
