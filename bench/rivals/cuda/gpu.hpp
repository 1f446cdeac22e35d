// The benchmark's own use of GPU 0, on the default stream. Everything has finished when it returns.
// None of it is defined in a build without CUDA, so call it under `if constexpr (built_with_cuda)`.
#pragma once

#include <string>

#include "bench/common/formulas.hpp"
#include "bench/solvers/solver.hpp"

namespace eigentile::bench::gpu {

/// Of CUDA, its driver and cuSOLVER.
std::string versions();

void fill(const Entries& target, const Formula& formula);

/// The 1-norm of each column, on the GPU.
Matrix<double> column_norms(const Entries& a);

/// c = alpha op(a) op(b) + beta c
template <Scalar T>
void gemm(T alpha, Op op_a, const Matrix<T>& a, Op op_b, const Matrix<T>& b, T beta, const Matrix<T>& c);

/// A Vendor for RivalSolver.
template <class T>
struct Cusolver {
  /// gesvdp returns V, not V^H.
  static constexpr Op right_vectors_op = Op::adjoint;

  static TimedCall eigh(const Matrix<T>& a, const Matrix<Real<T>>& values, bool with_vectors);
  static TimedCall qr(const Matrix<T>& a, const Matrix<T>& tau);
  static TimedCall form_q(const Matrix<T>& a, const Matrix<T>& tau);
  static TimedCall svd(const Matrix<T>& a, const Factors<T>& factors, bool with_vectors);
};

/// gesvdp perturbs a matrix that it takes to be nearly singular, and its singular values move by so much.
double last_svd_perturbation();

/// The routines that only batches meet. Square members stand side by side, and so do their results.
template <class T>
struct BatchRoutines {
  static TimedCall eigh(const Matrix<T>& a, const Matrix<Real<T>>& values);
  /// Returns V, not V^H. More than one member needs an order of at most 32.
  static TimedCall jacobi_svd(const Matrix<T>& a, const Factors<T>& factors);
  /// Of one member. A real matrix has each conjugate pair of vectors as their real and imaginary parts.
  static TimedCall eig(const Matrix<T>& a, const Matrix<Complex<T>>& values, const Matrix<T>& vectors);
};

template <Scalar T>
TimedCall batched_qr(const Matrix<T>& a, const Matrix<T>& taus);

}  // namespace eigentile::bench::gpu
