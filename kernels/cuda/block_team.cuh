// A block of threads as a Team, whose calls cpu/team.hpp describes. A thread takes an entry of each step.
#pragma once

#include "kernels/cuda/batch/team.cuh"

namespace eigentile::kernels {

/// `Count` holds the number of entries in a step. Dividing an `int` is several times faster.
template <class Count>
struct BlockTeam {
  template <class Action>
  __device__ static void once(Action action) {
    if (threadIdx.x == 0) action();
    __syncthreads();
  }
  __device__ static double maximum(double mine) {
    __shared__ double of_warps[batch::largest_team / warp_size];
    return batch::team_max(mine, of_warps);
  }
  template <class Action>
  __device__ static void for_each(Index rows, Index cols, Action action) {
    const auto height = static_cast<Count>(rows);
    const auto entries = static_cast<Count>(rows * cols);
    for (Count entry = threadIdx.x; entry < entries; entry += blockDim.x)
      action(entry % height, entry / height);
    __syncthreads();
  }
  template <class T>
  __device__ static void multiply(Op op, ConstTile<T> a, ConstTile<T> b, Tile<T> c) {
    for_each(c.rows, c.cols, [&](Count i, Count j) {
      T sum{};
      for (Count k = 0; k < b.rows; ++k) sum += entry(op, a, i, k) * b(k, j);
      c(i, j) = sum;
    });
  }
  template <class T>
  __device__ static void substitute(Op op, ConstTile<T> r, Tile<T> b) {
    for (Index step = 0; step < r.rows; ++step) {
      const Index k = op == Op::none ? r.rows - 1 - step : step;
      for_each(b.cols, 1, [&](Count j, Count) { b(k, j) /= real_part(r(k, k)); });
      for_each(r.rows - 1 - step, b.cols, [&](Count unsolved, Count j) {
        const Index i = op == Op::none ? unsolved : k + 1 + unsolved;
        b(i, j) -= entry(op, r, i, k) * b(k, j);
      });
    }
  }

 private:
  template <class T>
  __device__ static T entry(Op op, Tile<const T> a, Index i, Index j) {
    return op == Op::none ? a(i, j) : conjugate(a(j, i));
  }
};

}  // namespace eigentile::kernels
