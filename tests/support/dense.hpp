// Host matrices in complex double precision, in which results of every type are checked.
#pragma once

#include <complex>
#include <eigentile/eigentile.hpp>
#include <functional>
#include <limits>
#include <vector>

#include "kernels/arithmetic.hpp"

namespace eigentile::test {

using Number = std::complex<double>;
using Dense = Matrix<Number>;

template <class T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

Dense generate(Index rows, Index cols, const std::function<Number(Index, Index)>& entry);
Dense identity(Index rows, Index cols);
Dense diagonal(const std::vector<double>& values, Index rows, Index cols);
/// The same on every call with the same arguments.
Dense gaussian(Index rows, Index cols, bool complex, unsigned seed = 1);

Dense block(const Dense& a, Range rows, Range cols);
Dense adjoint(const Dense& a);
Dense hermitian_part(const Dense& a);
Dense operator*(const Dense& a, const Dense& b);
Dense operator*(double factor, const Dense& a);
Dense operator-(const Dense& a, const Dense& b);
/// b - a x, summed in extended precision: over long rows, a product in double would err more than the solver.
Dense residual(const Dense& b, const Dense& a, const Dense& x);
/// The 1-norm; NaN if any entry is.
double norm(const Dense& a);

/// Rounds to T, on `device`.
template <class T>
Matrix<T> narrow(const Dense& a, Device device = {}) {
  const Matrix<T> result(a.rows(), a.cols());
  for (Index k = 0; k < a.size(); ++k) result[k] = kernels::from_parts<T>(a[k].real(), a[k].imag());
  return result.to(device);
}

template <class T>
Dense widen(const Matrix<T>& a) {
  const Matrix<T> host = a.to(Device::host());
  const Dense result(a.rows(), a.cols());
  std::copy(host.begin(), host.end(), result.begin());
  return result;
}

template <class T>
Dense widen(const TiledMatrix<T>& a) {
  return widen(a.get());
}

template <class T>
std::vector<T> to_vector(const Matrix<T>& a) {
  const Matrix<T> host = a.to(Device::host());
  return {host.begin(), host.end()};
}

std::vector<double> real_parts(const Dense& a);

/// A Gaussian matrix that T holds exactly.
template <class T>
Dense random(Index rows, Index cols, unsigned seed = 1) {
  return widen(narrow<T>(gaussian(rows, cols, is_complex<T>, seed)));
}

}  // namespace eigentile::test
