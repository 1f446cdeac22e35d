// Putting the columns of a result in order, and fixing their signs.
#pragma once

#include <eigentile/context.hpp>

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

/// Column j of `target` becomes column `order[j]` of `source`, followed by zeros. An empty `order` is the
/// identity.
template <class T>
void gather_columns(const CpuContext&, ConstTile<Real<T>> source, ConstTile<Index> order, Tile<T> target);
template <class T>
void gather_columns(const CudaContext&, ConstTile<Real<T>> source, ConstTile<Index> order, Tile<T> target);

/// Multiplies each column by the unit scalar that makes its first largest entry real and positive, and the
/// same column of `partner`, unless that is empty, by the same.
template <class T>
void normalize_phases(const CpuContext&, Tile<T> vectors, Tile<T> partner);
template <class T>
void normalize_phases(const CudaContext&, Tile<T> vectors, Tile<T> partner);

template <class T>
EIGENTILE_HOST_DEVICE T inverse_phase(const T& x) {
  const Real<T> magnitude = std::sqrt(squared_magnitude(x));
  if constexpr (is_complex<T>) {
    return magnitude > 0 ? conjugate(x) / magnitude : T(1);
  } else {
    return x < 0 && magnitude > 0 ? -1 : 1;
  }
}

}  // namespace eigentile::kernels
