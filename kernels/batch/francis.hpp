// The scalar steps of Francis's double-shift QR iteration on a Hessenberg matrix. Real and complex matrices
// take the same ones, and both keep blocks of order two on the diagonal.
#pragma once

#include "kernels/batch/schur_vectors.hpp"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels::batch {

constexpr int most_sweeps(int order) { return 30 * (order < 10 ? 10 : order); }

/// After so many sweeps with no deflation, as among the rounding errors of a low rank, the block's norm takes
/// the place of `is_negligible`'s neighbours.
inline constexpr int patience = 15;

/// The two eigenvalues of this matrix of order two.
template <class T>
struct Shifts {
  T first;
  T above;
  T below;
  T second;
};

/// C is the complex type, as the back end spells it.
template <class T, class C, class Form>
EIGENTILE_HOST_DEVICE Shifts<T> choose_shifts(const Form& h, int low, int high, int stalled) {
  using R = Real<T>;
  if (stalled > 0 && stalled % 10 == 0) {
    // Shifts that owe nothing to the matrix's symmetry, from either end in turn.
    const bool top = stalled % 20 == 0;
    const R size = top ? size_of(h(low + 1, low)) + size_of(h(low + 2, low + 1))
                       : size_of(h(high, high - 1)) + size_of(h(high - 1, high - 2));
    const T centre = (top ? h(low, low) : h(high, high)) + R(0.75) * size;
    return {centre, R(-0.4375) * size, size, centre};
  }
  const Shifts<T> corner{h(high - 1, high - 1), h(high - 1, high), h(high, high - 1), h(high, high)};
  if constexpr (!is_complex<T>) {
    // Of two real ones, the nearer twice.
    const auto nearer = ValuePair<C>(corner.first, corner.above, corner.below, corner.second).second;
    if (nearer.imag() == 0) return {nearer.real(), 0, 0, nearer.real()};
  }
  return corner;
}

/// A reflector of order three, or of order two with a third entry of zero.
template <class T>
struct Bulge {
  Reflector<T> reflector;
  T second;
  T third;
  bool has_third;

  EIGENTILE_HOST_DEVICE Bulge(T x, T y, T z, bool has_third) : has_third(has_third) {
    using R = Real<T>;
    const R size =
        std::fmax(std::fmax(size_of(x), size_of(y)), std::fmax(size_of(z), std::numeric_limits<R>::min()));
    const R inverse = 1 / size;
    reflector = make_reflector(x * inverse, squared_magnitude(y * inverse) + squared_magnitude(z * inverse));
    reflector.beta *= size;
    second = y * inverse * reflector.scale;
    third = z * inverse * reflector.scale;
  }

  /// The adjoint from the left, on entries of a column; or itself from the right, on entries of a row.
  template <Side side>
  EIGENTILE_HOST_DEVICE void apply(T* data, int stride) const {
    const Line<T> x{data, 3, stride};
    const auto weight = [](T v) { return side == Side::left ? conjugate(v) : v; };
    const T x0 = x[0];
    const T x1 = x[1];
    const T x2 = has_third ? x[2] : T{};
    const T sum = weight(reflector.tau) * (x0 + weight(second) * x1 + weight(third) * x2);
    x[0] = x0 - sum;
    x[1] = x1 - sum * conjugate(weight(second));
    if (has_third) x[2] = x2 - sum * conjugate(weight(third));
  }
};

template <class T, class Form>
EIGENTILE_HOST_DEVICE Bulge<T> first_bulge(const Form& h, int low, const Shifts<T>& shifts) {
  // The first column of the shift polynomial, from differences, which are exact in a cluster. One factor of
  // each product is scaled to at most one, or they could overflow or underflow.
  const T gap = h(low, low) - shifts.first;
  const Real<T> unit = 1 / (size_of(gap) + size_of(h(low + 1, low)) + size_of(shifts.below));
  const T below = h(low + 1, low) * unit;
  return Bulge<T>(gap * unit * (h(low, low) - shifts.second) - shifts.below * unit * shifts.above +
                      h(low, low + 1) * below,
                  below * (gap + (h(low + 1, low + 1) - shifts.second)), below * h(low + 2, low + 1), true);
}

/// Whether h(i, i - 1) is negligible beside its neighbours, and by Ahues and Tisseur's test would not disturb
/// a small eigenvalue either.
template <class T, class Form>
EIGENTILE_HOST_DEVICE bool is_negligible(const Form& h, int i, int last_row) {
  using R = Real<T>;
  constexpr R epsilon = std::numeric_limits<R>::epsilon();
  const R below = size_of(h(i, i - 1));
  const R own = size_of(h(i, i));
  R neighbours = size_of(h(i - 1, i - 1)) + own;
  if (neighbours == 0)
    neighbours = (i > 1 ? size_of(h(i - 1, i - 2)) : 0) + (i < last_row ? size_of(h(i + 1, i)) : 0);
  if (below > epsilon / 2 * neighbours) return false;
  const R above = size_of(h(i - 1, i));
  const R gap = size_of(h(i - 1, i - 1) - h(i, i));
  const R sum = std::fmax(below, above) + std::fmax(own, gap);
  return std::fmin(below, above) * (std::fmax(below, above) / sum) <=
         std::fmax(epsilon * std::fmin(own, gap) * (std::fmax(own, gap) / sum), least_safe_square<R>);
}

}  // namespace eigentile::kernels::batch
