// One-stage reduction of a Hermitian matrix to real tridiagonal form.
#pragma once

#include <eigentile/context.hpp>

namespace eigentile::kernels {

/// A GPU needs `a` whole, and a CPU its lower triangle. Reflector j is left below its subdiagonal in column
/// j, with `taus(0, j)`. `diagonals` is n x 2: the diagonal, and the subdiagonal followed by a zero.
template <class T>
void tridiagonalize(const CpuContext&, Tile<T> a, Tile<T> taus, Tile<double> diagonals);
template <class T>
void tridiagonalize(const CudaContext&, Tile<T> a, Tile<T> taus, Tile<double> diagonals);

/// The largest order that the GPU version holds on chip.
template <class T>
Index largest_order_on_chip(GpuLimits limits);

}  // namespace eigentile::kernels
