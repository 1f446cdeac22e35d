// The values and vectors of one member's tridiagonal or bidiagonal matrix.
#pragma once

#include <eigentile/context.hpp>
#include <optional>

#include "kernels/spectrum/problem.hpp"

namespace eigentile::kernels::batch {

template <class R>
struct Spectrum {
  /// Eigenvalues ascend, and singular values descend.
  Tile<double> values;
  /// The column of each value's vectors.
  Tile<Index> order{};
  /// A tridiagonal matrix has only the right ones.
  Tile<R> right{};
  Tile<R> left{};
};

/// In scratch memory. None if an iteration has not converged.
template <class R>
std::optional<Spectrum<R>> find_spectrum(const CpuContext&, Problem, ConstTile<double> diagonals,
                                         bool vectors);

}  // namespace eigentile::kernels::batch
