// The small steps between the GEMMs of the reduction to a band. They come once per panel, so on a GPU
// each is as few launches as it can be.
#pragma once

#include <eigentile/blas.hpp>

#include "kernels/band/band.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::kernels {

/// From y = A V, the W for which H^H A H = A - V W^H - W V^H, stored as [V W V]. V has at most
/// `band_width` columns.
template <class T>
void form_two_sided_factors(const CpuContext&, ConstTile<T> v, ConstTile<T> t, ConstTile<T> y,
                            Tile<T> factors);
template <class T>
void form_two_sided_factors(const CudaContext&, ConstTile<T> v, ConstTile<T> t, ConstTile<T> y,
                            Tile<T> factors);

/// One block column into band storage: the lower triangle of `diagonal`, and the block `below` it.
template <class T>
void store_band(const CpuContext&, View<const T> diagonal, ConstTile<T> below, Tile<T> storage);
template <class T>
void store_band(const CudaContext&, View<const T> diagonal, ConstTile<T> below, Tile<T> storage);

template <class T>
struct StoreBandEntry {
  View<const T> diagonal;
  Tile<const T> below;
  Tile<T> storage;

  EIGENTILE_HOST_DEVICE void operator()(Index row, Index j) const {
    const Index i = j + row - band_width;
    if (i < j || i >= diagonal.rows + below.rows) {
      storage(row, j) = T{};
    } else {
      storage(row, j) = i < diagonal.rows ? entry_of(diagonal, {}, i, j) : below(i - diagonal.rows, j);
    }
  }
};

}  // namespace eigentile::kernels
