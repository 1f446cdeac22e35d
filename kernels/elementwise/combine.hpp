#pragma once

#include <eigentile/context.hpp>

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

template <class T>
struct CombineEntry {
  T alpha;
  View<const T> a;
  T beta;
  Tile<T> b;

  constexpr void operator()(Index i, Index j) const {
    const T term = alpha == T{} ? T{} : times(alpha, a.conjugated ? conjugate(a(i, j)) : a(i, j));
    b(i, j) = beta == T{} ? term : term + times(beta, b(i, j));
  }
  /// A real factor leaves the parts apart, so that one that is infinite does not spoil the other.
  static constexpr T times(T factor, T x) {
    return imag_part(factor) == 0 ? real_part(factor) * x : factor * x;
  }
};

/// b = alpha a + beta b. A matrix whose factor is zero is not read.
template <class T>
void combine(const CpuContext&, T alpha, View<const T> a, T beta, Tile<T> b);
template <class T>
void combine(const CudaContext&, T alpha, View<const T> a, T beta, Tile<T> b);

}  // namespace eigentile::kernels
