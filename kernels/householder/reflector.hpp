#pragma once

#include "kernels/safe_range.hpp"

namespace eigentile::kernels {

/// H = I - tau v v^H with v = (1, scale * tail), such that H^H (head, tail) = (beta, 0), as LAPACK's larfg.
template <class T>
struct Reflector {
  Real<T> beta;
  T tau;
  T scale;
};

/// The exponent to which a kernel that scales whole columns brings each. It is as high as their squares
/// allow, so that what is left of a column after elimination is far from underflow too.
template <class T>
inline constexpr int column_exponent =
    (std::numeric_limits<Real<T>>::max_exponent - std::numeric_limits<Real<T>>::digits) / 2 - 2;

/// For a vector whose squares do not overflow. If they are lost to underflow, the tail is dropped.
template <class T>
EIGENTILE_HOST_DEVICE Reflector<T> make_reflector(T head, Real<T> tail_squared) {
  using R = Real<T>;
  const R norm_squared = squared_magnitude(head) + tail_squared;
  if (norm_squared < least_safe_square<R> || (tail_squared == 0 && imag_part(head) == 0))
    return {real_part(head), T{}, T{}};
  const R beta = -std::copysign(std::sqrt(norm_squared), real_part(head));
  const T pivot = head - beta;
  if constexpr (is_complex<T>) {
    return {beta, -pivot / beta, conjugate(pivot) / squared_magnitude(pivot)};
  } else {
    return {beta, -pivot / beta, 1 / pivot};
  }
}

/// For a vector of any magnitude. In the rare case that its squares are out of range, all threads that share
/// it call `squares_times(factor)`, which sums the squares of the tail's entries times that factor.
template <class T, class Squares>
EIGENTILE_ALWAYS_INLINE Reflector<T> make_reflector(T head, Real<T> tail_squared, Squares squares_times) {
  using R = Real<T>;
  const R norm_squared = squared_magnitude(head) + tail_squared;
  if (is_safe_square(norm_squared)) [[likely]]
    return make_reflector(head, tail_squared);
  const R factor = factor_for_squares(norm_squared);
  const Reflector<T> h = make_reflector(head * factor, squares_times(factor));
  // The reciprocal of a subnormal norm could overflow.
  if (std::abs(h.beta) / factor < std::numeric_limits<R>::min()) return {real_part(head), T{}, T{}};
  return {h.beta / factor, h.tau, h.scale * factor};
}

}  // namespace eigentile::kernels
