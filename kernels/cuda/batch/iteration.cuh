// Implicit QR on a symmetric tridiagonal or an upper bidiagonal matrix, split in two.
//
// Finding the rotations is serial, so one thread does it for each member and writes them to a log. Applying
// them is independent for each row of the vectors, so a warp replays the log on 32 rows in shared memory.
#pragma once

#include "kernels/batch/sweeps.hpp"
#include "kernels/cuda/batch/householder.cuh"

namespace eigentile::kernels::batch {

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
  __device__ bool is_live(Index k) const { return !statuses.is_settled(k) && statuses[k] == Status::ok; }

  /// Called by one thread once the diagonals are stored.
  __device__ void begin(Index k, Loaded loaded) const {
    progress[k] = {loaded.finite ? size() : 0, 0, 0, loaded.exponent};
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
