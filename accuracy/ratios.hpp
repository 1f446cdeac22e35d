// LAPACK's test ratios, in the 1-norm, for the command line and the benchmark.
//
// The operands are already in double precision, and T is the type in which the result was computed.
// `Arithmetic` says who multiplies, and where. It has `identity<W>(order, device)`, `one_norm(a)`, and
// `subtract_product(op_a, a, op_b, b, c)`, which overwrites c with c - op(a) op(b).
#pragma once

#include <eigentile/matrix.hpp>
#include <eigentile/tile.hpp>
#include <limits>

namespace eigentile::accuracy {

// The thresholds of LAPACK's own testers.
inline constexpr double eig_limit = 20;
inline constexpr double qr_limit = 30;
inline constexpr double spectral_limit = 50;

template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

struct Deviation {
  /// The relative error, in units of the type's machine epsilon.
  double epsilons = 0;
  /// LAPACK's test ratio: `epsilons` over the size of the problem.
  double ratio = 0;
};

template <class T>
Deviation deviation(double error, double norm, double size) {
  if (error == 0) return {};
  const double epsilons = error / norm / std::numeric_limits<Real<T>>::epsilon();
  return {epsilons, epsilons / size};
}

inline Op adjoint_of(Op op) { return op == Op::none ? Op::adjoint : Op::none; }

/// |c - a op(b)| / (size norm eps). It overwrites c.
template <class T, class Arithmetic, class W>
Deviation residual(const Matrix<W>& c, const Matrix<W>& a, Op op_b, const Matrix<W>& b, double norm,
                   Index size) {
  Arithmetic::subtract_product(Op::none, a, op_b, b, c);
  return deviation<T>(Arithmetic::one_norm(c), norm, static_cast<double>(size));
}

/// |A V - V W| / (n |A| |V| eps), for vectors that need not be orthogonal. It overwrites `vw`.
template <class T, class Arithmetic, class W>
Deviation eig_residual(const Matrix<W>& a, double norm, const Matrix<W>& v, const Matrix<W>& vw) {
  return residual<T, Arithmetic>(vw, a, Op::none, v, norm * Arithmetic::one_norm(v), a.rows());
}

/// |I - Q'Q| / (m eps), for Q = op(q) with m rows.
template <class T, class Arithmetic, class W>
Deviation orthogonality(Op op, const Matrix<W>& q) {
  const auto [length, count] = op == Op::none ? std::pair(q.rows(), q.cols()) : std::pair(q.cols(), q.rows());
  const Matrix<W> difference = Arithmetic::template identity<W>(count, q.device());
  Arithmetic::subtract_product(adjoint_of(op), q, op, q, difference);
  return deviation<T>(Arithmetic::one_norm(difference), 1, static_cast<double>(length));
}

}  // namespace eigentile::accuracy
