// The second stage of a two-stage reduction: chasing a lower band matrix down to two diagonals.
//
// Sweep s clears column s. Its step k works on rows s + 1 + k b to s + (k + 1) b: it finishes the step
// before from the right on the block left of the diagonal, clears that block's first column with a new
// reflector, and updates the diagonal block. It can run once step k + 1 of sweep s - 1 has.
//
// Column s of a reflector matrix holds the sweep's reflectors in the rows that they act on, each with its
// tau in place of the leading one.
#pragma once

#include <algorithm>
#include <eigentile/context.hpp>

#include "kernels/arithmetic.hpp"
#include "kernels/spectrum/problem.hpp"

namespace eigentile::kernels {

/// b: a warp's lanes are the rows of a step.
inline constexpr Index band_width = 32;
/// Entry (i, j) is stored in row `band_width + i - j` of column j, which leaves room for the bulges.
inline constexpr Index band_storage_rows = 3 * band_width;

template <class T>
struct Band {
  Tile<T> storage;
  /// The matrix's column that `storage` begins with.
  Index first_column = 0;

  /// A dense window, of which only the entries inside the storage may be touched.
  constexpr Tile<T> block(Index row, Index col, Index rows, Index cols) const {
    return {&storage(band_width + row - col, col - first_column), rows, cols, storage.ld - 1};
  }
};

/// Some steps of some consecutive sweeps: each sweep stays one step behind the one before.
struct ChaseWindow {
  Problem problem = Problem::tridiagonal;
  Index order = 0;
  Range sweeps;
  /// The steps of the first sweep. The range may run past that sweep's end.
  Range steps;

  constexpr Range steps_of(Index sweep) const {
    const Index lag = sweep - sweeps.begin;
    const Index count = ceil_div(order - 1 - sweep, band_width);
    return {std::clamp<Index>(steps.begin - lag, 0, count), std::clamp<Index>(steps.end - lag, 0, count)};
  }

  /// The band's columns that these steps touch.
  constexpr Range columns() const {
    const Index leftmost = sweeps.end + (steps.begin - sweeps.size()) * band_width;
    return {std::clamp(leftmost, sweeps.begin, order),
            std::min(sweeps.begin + 1 + steps.end * band_width, order)};
  }
};

/// `band` holds `window.columns()`, and each reflector matrix the columns `window.sweeps`.
/// The matrix becomes Q_left B Q_right^H. A tridiagonal problem has one Q, and `right` is empty.
template <class T>
void chase_bulges(const CpuContext&, ChaseWindow window, Tile<T> band, Tile<T> left, Tile<T> right);
template <class T>
void chase_bulges(const CudaContext&, ChaseWindow window, Tile<T> band, Tile<T> left, Tile<T> right);

/// z = Q z for the Q of some consecutive sweeps, and columns of norm near one. Both tiles begin at the first
/// row that these act on.
template <class T>
void apply_bulge_reflectors(const CpuContext&, ConstTile<T> reflectors, Tile<T> z);
template <class T>
void apply_bulge_reflectors(const CudaContext&, ConstTile<T> reflectors, Tile<T> z);

/// z = Q^H z, likewise.
template <class T>
void undo_bulge_reflectors(const CpuContext&, ConstTile<T> reflectors, Tile<T> z);

}  // namespace eigentile::kernels
