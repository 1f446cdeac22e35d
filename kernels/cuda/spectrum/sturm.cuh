// Counting the eigenvalues of a symmetric tridiagonal matrix T below a point x, as the negative pivots of
// T - x, and the order in which bisection tries such points.
//
// Each row is divided by its own magnitude. That leaves the pivots' signs alone, and keeps every step clear
// of overflow and underflow, so a value is found as accurately as the entries define it, however small it is.
#pragma once

#include <bit>

#include "kernels/safe_range.hpp"

namespace eigentile::kernels {

template <class R>
struct alignas(4 * sizeof(R)) SturmRow {
  R diagonal;
  /// Of the entry before the diagonal, over the magnitudes of both its rows.
  R squared_link;
  /// The reciprocal of the row's magnitude.
  R scale;
};

/// Row i of the matrix in which `diagonal(k)` is entry (k, k), and `link(k)` entry (k, k + 1). The last link
/// is zero.
template <class R, class Diagonal, class Link>
__device__ SturmRow<R> sturm_row(Index i, Diagonal diagonal, Link link) {
  const auto scale_of = [&](Index k) {
    const R before = k > 0 ? std::abs(link(k - 1)) : 0;
    const R largest = std::fmax(std::fmax(before, std::abs(link(k))),
                                std::fmax(std::abs(diagonal(k)), std::numeric_limits<R>::min()));
    return std::ldexp(R(1), -1 - std::ilogb(largest));
  };
  const R scale = scale_of(i);
  return {diagonal(i) * scale, i > 0 ? (link(i - 1) * scale) * (link(i - 1) * scale_of(i - 1)) : 0, scale};
}

/// Counts the eigenvalues that are not above x, from the rows in order.
template <class R>
struct SturmCount {
  R x;
  R pivot = 1;
  int count = 0;

  __device__ void add(const SturmRow<R>* rows, int size) {
    constexpr R smallest_pivot = std::numeric_limits<R>::min();
#pragma unroll 4
    for (int i = 0; i < size; ++i) {
      const SturmRow<R> row = rows[i];
      pivot = (row.diagonal - x * row.scale) - row.squared_link / pivot;
      if (std::abs(pivot) < smallest_pivot) pivot = pivot > 0 ? smallest_pivot : -smallest_pivot;
      count += pivot < 0 ? 1 : 0;
    }
  }
};

/// The numbers of type R, counted upwards. Halving a range of these fixes the sign and the exponent first,
/// and so takes as many steps for the smallest value as for the largest.
template <class R>
struct Ordinals {
  using Ordinal = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;

  static constexpr Ordinal zero = Ordinal{1} << (8 * sizeof(R) - 1);
  static constexpr Ordinal highest = zero + std::bit_cast<Ordinal>(std::numeric_limits<R>::max());
  static constexpr Ordinal lowest = zero - (highest - zero);

  static constexpr R number(Ordinal k) {
    return k >= zero ? std::bit_cast<R>(k - zero) : -std::bit_cast<R>(zero - k);
  }
};

}  // namespace eigentile::kernels
