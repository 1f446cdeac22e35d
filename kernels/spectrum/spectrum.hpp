// Eigenvalues ascend, and singular values descend.
#pragma once

#include <eigentile/context.hpp>

#include "kernels/spectrum/problem.hpp"

namespace eigentile::kernels {

/// The values at positions `first` and on, without vectors, each to within R's epsilon times itself
/// where the entries define it so well.
template <class R>
void find_values(const CpuContext&, Problem, ConstTile<double> diagonals, Index first, Tile<double> values);
template <class R>
void find_values(const CudaContext&, Problem, ConstTile<double> diagonals, Index first, Tile<double> values);

/// `sorted[j] = values[order[j]]`
template <class R>
void sort_values(const CpuContext&, Problem, ConstTile<R> values, Tile<double> sorted, Tile<Index> order);
template <class R>
void sort_values(const CudaContext&, Problem, ConstTile<R> values, Tile<double> sorted, Tile<Index> order);

}  // namespace eigentile::kernels
