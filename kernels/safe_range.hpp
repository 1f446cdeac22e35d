// The magnitudes at which solvers work.
//
// Scaling up by a power of two loses nothing, but scaling down can flush a matrix's small entries to zero. So
// an input is raised until its largest entry is at least one, and lowered only as far as sums of its entries
// would overflow. Squares can then still overflow or underflow: a kernel that needs some scales them itself.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

/// The highest exponent that an entry of a matrix of this shape may have. It leaves room for the matrix's
/// norm, and for the growth inside a block of reflectors.
template <class T>
constexpr int highest_safe_exponent(Index rows, Index cols) {
  const auto side = static_cast<std::uint64_t>(std::max(rows, cols));
  return std::numeric_limits<Real<T>>::max_exponent - 12 - static_cast<int>(std::bit_width(side));
}

/// The power of two to divide by, to bring the exponent of `largest` between zero and `highest`.
template <class R>
EIGENTILE_HOST_DEVICE int excess_exponent(R largest, int highest) {
  if (!(largest > 0 && largest <= std::numeric_limits<R>::max())) return 0;
  const int exponent = std::ilogb(largest);
  return exponent - std::clamp(exponent, 0, highest);
}

/// A sum of squares from here up to its reciprocal has lost nothing to underflow or overflow. It is a power
/// of two. Outside that range, multiplying the terms by it or by its reciprocal brings their squares inside.
template <class R>
inline constexpr R least_safe_square = std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon();

template <class R>
constexpr bool is_safe_square(R square) {
  return square >= least_safe_square<R> && square <= 1 / least_safe_square<R>;
}

/// The factor for the terms of a sum of squares that is not safe.
template <class R>
constexpr R factor_for_squares(R square) {
  return square < least_safe_square<R> ? 1 / least_safe_square<R> : least_safe_square<R>;
}

template <class T>
EIGENTILE_HOST_DEVICE T times_power_of_two(T x, int exponent) {
  return from_parts<T>(std::ldexp(real_part(x), exponent), std::ldexp(imag_part(x), exponent));
}

/// As `largest_part`, in the type's own precision.
template <class T>
EIGENTILE_HOST_DEVICE Real<T> size_of(T x) {
  const Real<T> real = std::abs(real_part(x));
  const Real<T> imag = std::abs(imag_part(x));
  if (!(real <= std::numeric_limits<Real<T>>::max() && imag <= std::numeric_limits<Real<T>>::max()))
    return std::numeric_limits<Real<T>>::infinity();
  return real > imag ? real : imag;
}

}  // namespace eigentile::kernels
