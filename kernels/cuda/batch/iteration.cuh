// Implicit QR on a symmetric tridiagonal or an upper bidiagonal matrix, split in two.
//
// Finding the rotations is serial, so one thread does it for each member and writes them to a log. Applying
// them is independent for each row of the vectors, so a warp replays the log on 32 rows in shared memory.
// Values are accurate relative to the largest.
#pragma once

#include "kernels/cuda/batch/householder.cuh"
#include "kernels/problem.hpp"

namespace eigentile::kernels::batch {

/// Columns x and y become c x + s y and c y - s x. A log is a series of sweeps, each headed by its first
/// column in `c` and its length in `s`; a length of zero ends it.
template <class R>
struct alignas(2 * sizeof(R)) Rotation {
  R c;
  R s;
};

struct Progress {
  /// The order of the leading part that is not diagonal yet. Zero for a member that is not finite.
  int open;
  int sweeps;
  /// From `load`.
  int exponent;
};

template <class R>
struct Iteration {
  Problem problem;
  /// n x 2: the diagonal, and the entries beside it.
  Packed<R> diagonals;
  Progress* progress;
  /// One column for each side that has vectors, the right one first.
  Packed<Rotation<R>> logs;
  /// The positions of the values in their final order.
  Packed<int> order;
  StatusRow statuses;

  __device__ int size() const { return static_cast<int>(diagonals.rows); }

  /// Called by one thread once the diagonals are stored.
  __device__ void begin(Index k, Loaded loaded) const {
    progress[k] = {loaded.finite ? size() : 0, 0, loaded.exponent};
    statuses.set(k, loaded.status());
  }
};

template <class R>
Iteration<R> reserve_iteration(const CudaContext&, Problem, Index count, Index order, bool vectors,
                               StatusRow);

/// Runs the iteration to its end, rotates the first columns of the vectors, which may be empty, and finds the
/// order: ascending for a tridiagonal matrix, and descending in magnitude for a bidiagonal one.
template <class T>
void diagonalize(const CudaContext&, const Iteration<Real<T>>&, Index count, Packed<T> right,
                 Packed<T> left = {});

}  // namespace eigentile::kernels::batch
