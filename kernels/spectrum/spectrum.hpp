// Eigenvalues ascend, and singular values descend.
#pragma once

#include <eigentile/context.hpp>

#include "kernels/spectrum/problem.hpp"

namespace eigentile::kernels {

/// The values at positions `first` and on, without vectors, each to within `epsilon` times itself
/// where the entries define it so well.
void find_values(const CpuContext&, Problem, ConstTile<double> diagonals, Index first, double epsilon,
                 Tile<double> values);
void find_values(const CudaContext&, Problem, ConstTile<double> diagonals, Index first, double epsilon,
                 Tile<double> values);

/// `sorted[j] = values[order[j]]`
void sort_values(const CpuContext&, Problem, ConstTile<double> values, Tile<double> sorted,
                 Tile<Index> order);
void sort_values(const CudaContext&, Problem, ConstTile<double> values, Tile<double> sorted,
                 Tile<Index> order);

}  // namespace eigentile::kernels
