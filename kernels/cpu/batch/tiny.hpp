// In the place of `heevd` and `gesdd`, whose reductions of a tiny matrix spend their time in calls to BLAS.
// The iterations are the ones that those use at this size.
#pragma once

#include <algorithm>

#include "kernels/cpu/lapack_drivers.hpp"

namespace eigentile::kernels::batch {

/// Above it the drivers divide and conquer, or gain by rotating real vectors in the place of complex ones.
template <class T>
inline constexpr Index largest_tiny_member = is_complex<T> ? 10 : 25;

template <class T>
constexpr bool is_tiny(Tile<T> a) {
  return std::max(a.rows, a.cols) <= largest_tiny_member<T>;
}

template <class T>
bool tiny_eigh(lapack::Workspace&, Tile<T> a, Real<T>* values);

template <class T>
bool tiny_svd(lapack::Workspace&, Tile<T> a, Tile<T> u, Real<T>* s, Tile<T> vh);

}  // namespace eigentile::kernels::batch
