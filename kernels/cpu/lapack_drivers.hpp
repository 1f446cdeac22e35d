// LAPACK's whole-problem drivers, with one signature for real and complex types and workspace from scratch
// memory.
#pragma once

#include <algorithm>
#include <eigentile/context.hpp>

#include "kernels/spectrum/problem.hpp"

namespace eigentile::kernels::lapack {

// Those that iterate return whether they converged. All overwrite `a`.

/// Those from position `first` on. Eigenvalues ascend, and singular values descend.
bool values_of(const CpuContext&, Problem, ConstTile<double> diagonals, Index first, Tile<double> values);

/// What gebal has done to a matrix.
template <class R>
struct Balancing {
  int low = 0;
  int high = 0;
  R* factors = nullptr;

  bool has_scaled() const {
    return std::any_of(factors + low - 1, factors + high, [](R factor) { return factor != 1; });
  }
};

template <class T>
Balancing<Real<T>> balance(const CpuContext&, Tile<T> a);
/// Turns right eigenvectors of the balanced matrix into those of the original.
template <class R>
void undo(const Balancing<R>& balancing, Tile<Complex<R>> vectors);

struct GeevOutcome {
  bool converged = false;
  /// Whether balancing scaled any row.
  bool scaled = false;
};

/// `vectors` may be empty.
template <class T>
GeevOutcome geevx(const CpuContext&, bool may_scale, Tile<T> a, Complex<T>* values, Tile<Complex<T>> vectors);

/// a = z t z^H, with the Schur form t in place of a. That of a real matrix has blocks of order two.
template <class T>
bool gees(const CpuContext&, Tile<T> a, Tile<T> z);

}  // namespace eigentile::kernels::lapack
