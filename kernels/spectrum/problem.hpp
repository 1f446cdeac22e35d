#pragma once

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

/// What a dense problem is reduced to. Either is kept as an n x 2 matrix of doubles: the diagonal, and the
/// off-diagonal followed by a zero. Its blocks may be of any magnitude in the safe range.
enum class Problem {
  /// Symmetric, for eigenvalues.
  tridiagonal,
  /// Upper, for singular values.
  bidiagonal,
};

/// Whether a tridiagonal matrix's entry `link`, between two of its diagonal, counts as zero. Unlike a test
/// against the norm, this does no harm to the small eigenvalues of a graded matrix.
template <class R>
EIGENTILE_HOST_DEVICE bool splits(R above, R link, R below, R tolerance) {
  return std::abs(link) <= tolerance * std::sqrt(std::abs(above)) * std::sqrt(std::abs(below));
}

}  // namespace eigentile::kernels
