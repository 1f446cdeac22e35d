// What became of one member of a batch or a list.
#pragma once

#include <cstdint>
#include <vector>

namespace eigentile {

enum class Status : std::int32_t {
  ok = 0,
  /// NaN or Inf in the part that is read. Thrown as NonFiniteInput.
  non_finite = 1,
  /// An iteration reached its bound. Thrown as NumericalError.
  no_convergence = 2,
  /// A GPU kernel gave up waiting for its other blocks. A call that waits throws ResourceError instead.
  stalled = 5,
  /// The function or factorisation needs eigenvalues above zero. Thrown as NotPositiveDefinite.
  not_positive_definite = 7,
  /// A triangular matrix has a zero on its diagonal. Thrown as SingularMatrix.
  singular = 8,
};

using Statuses = std::vector<Status>;

}  // namespace eigentile
