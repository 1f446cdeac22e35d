// Making and measuring matrices where they live. Everything here has finished when it returns.
#pragma once

#include <cmath>
#include <eigentile/matrix.hpp>

#include "bench/common/formulas.hpp"

namespace eigentile::bench {

/// Whatever the formula reads must be on the target's device.
void fill(const Entries& target, const Formula& formula);

template <Scalar T>
Matrix<T> make_matrix(Index rows, Index cols, Device device, const Formula& formula) {
  Matrix<T> matrix(rows, cols, device);
  fill(matrix, formula);
  return matrix;
}

/// Copies only if the matrix is elsewhere.
template <class T>
Matrix<T> on(Device device, const Matrix<T>& matrix) {
  return matrix.device() == device || matrix.size() == 0 ? matrix : matrix.to(device);
}

/// A maximum that does not lose a NaN.
inline double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

double one_norm(const Entries& a);

}  // namespace eigentile::bench
