// The steps of least squares around its factorisations. Singular values descend, and those up to `rcond`
// times the largest count as zero.
#pragma once

#include <eigentile/context.hpp>
#include <limits>

#include "kernels/copy.hpp"

namespace eigentile::kernels {

/// The matrix was scaled to a norm of at least one, unless it is zero. Its values are then only nearly zero.
constexpr bool counts_as_nonzero(ConstTile<double> values, double rcond, Index i) {
  return values[0] > 0.5 && values[i] > rcond * values[0];
}

/// The most terms of a sum that a fit with this many equations can bear. Where a row is nearly constant, the
/// rounding errors of its sum all have one sign. A fit with longer rows is refined, by sums of this length.
constexpr Index longest_plain_sum(Index equations) { return 8 * equations; }

constexpr bool is_very_wide(Index rows, Index cols) { return rows > 0 && cols > longest_plain_sum(rows); }

/// A step of refinement leaves out the directions that rounding errors have chosen, whatever the caller's
/// cut-off.
template <class T>
constexpr double refinement_cutoff(double rcond) {
  return std::max<double>(rcond, std::numeric_limits<Real<T>>::epsilon());
}

/// y += factor x
template <class T>
void add_multiple(const CpuContext&, Real<T> factor, ConstTile<T> x, Tile<T> y);
template <class T>
void add_multiple(const CudaContext&, Real<T> factor, ConstTile<T> x, Tile<T> y);

/// Multiplies c by the pseudo-inverse of diag(values), and counts the rank.
template <class T>
void divide_by_values(const CpuContext&, ConstTile<double> values, double rcond, Tile<T> c, Tile<Index> rank);
template <class T>
void divide_by_values(const CudaContext&, ConstTile<double> values, double rcond, Tile<T> c,
                      Tile<Index> rank);

/// At full rank, replaces each column of x by that of `substituted` if it is finite. Substitution is not
/// hurt by badly scaled columns, as the route through the SVD is.
template <class T>
void prefer_substitution(const CpuContext&, ConstTile<Index> rank, ConstTile<T> substituted, Tile<T> x);
template <class T>
void prefer_substitution(const CudaContext&, ConstTile<Index> rank, ConstTile<T> substituted, Tile<T> x);

/// The squared norm of each column of the scaled c.
template <class T>
void squared_column_norms(const CpuContext&, ConstTile<T> c, Scaling scaling, Tile<Real<T>> norms);
template <class T>
void squared_column_norms(const CudaContext&, ConstTile<T> c, Scaling scaling, Tile<Real<T>> norms);

template <class R>
constexpr R scaled_square(double square, ScaleFactor factor) {
  return scaled<R>(scaled<double>(square, factor), factor);
}

}  // namespace eigentile::kernels
