// A block of threads as a Team, whose calls cpu/team.hpp describes. A thread takes an entry of each step.
#pragma once

#include "kernels/cuda/batch/team.cuh"
#include "kernels/cuda/lane_group.cuh"

namespace eigentile::kernels {

/// `Count` holds the number of entries in a step. Dividing an `int` is several times faster.
template <class Count>
struct BlockTeam {
  using Lanes = LaneGroup;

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
  template <class OfColumn, class Action>
  __device__ static void for_each(Index rows, Index cols, OfColumn of_column, Action action) {
    Count column = -1;
    decltype(of_column(0)) shared;
    for_each(rows, cols, [&](Count i, Count j) {
      if (j != column) shared = of_column(column = j);
      action(i, j, shared);
    });
  }
  /// Where lines are many, each gets fewer lanes, and so fewer shuffles.
  template <class Action>
  __device__ static void for_lines(Index count, Index length, Action action) {
    const Index spare_lanes = count > 0 ? blockDim.x / static_cast<Count>(count) : 1;
    for_lines(count, Lanes{length, Lanes::width_for(std::min(length, std::max(length / 16, spare_lanes)))},
              action);
  }
  template <class T>
  __device__ static void multiply(Op op, ConstTile<T> a, ConstTile<T> b, Tile<T> c) {
    // Neighbouring threads must read neighbouring entries of a.
    if (op == Op::adjoint && b.rows > 2 * warp_size) {
      const auto height = static_cast<Count>(c.rows);
      return for_lines(c.rows * c.cols, b.rows, [&](Count position, Lanes lanes) {
        const Count i = position % height;
        const Count j = position / height;
        const T sum = lanes.sum([&](Index k) { return conjugate(a(k, i)) * b(k, j); });
        if (lanes.leads()) c(i, j) = sum;
      });
    }
    // A thread takes a few entries of a row, which share their loads of a.
    constexpr int width = 4;
    for_each(c.rows, ceil_div(c.cols, width), [&](Count i, Count strip) {
      const Count first = strip * width;
      const auto last = static_cast<int>(c.cols - 1 - first);
      T sums[width]{};
#pragma unroll 2
      for (Count k = 0; k < b.rows; ++k) {
        const T left = entry(op, a, i, k);
#pragma unroll
        for (int j = 0; j < width; ++j) sums[j] += left * b(k, first + min(j, last));
      }
#pragma unroll
      for (int j = 0; j < width; ++j) {
        if (j <= last) c(i, first + j) = sums[j];
      }
    });
  }
  /// Lanes take a column of b, and keep as many of its unknowns at a time in their registers.
  template <class T>
  __device__ static void substitute(Op op, ConstTile<T> r, Tile<T> b) {
    const auto n = static_cast<int>(r.rows);
    const auto row_at = [&](int step) { return op == Op::none ? n - 1 - step : step; };
    for_lines(b.cols, Lanes{n}, [&](Count j, Lanes lanes) {
      for (int first = 0; first < n; first += lanes.width) {
        const int own_step = first + lanes.own;
        const int i = row_at(min(own_step, n - 1));
        const Real<T> pivot = real_part(r(i, i));
        T x = b(i, j);
#pragma unroll 4
        for (int step = 0; step < first; ++step) x -= entry(op, r, i, row_at(step)) * b(row_at(step), j);
#pragma unroll 4
        for (int step = first; step < min(first + lanes.width, n); ++step) {
          const T coefficient = entry(op, r, i, row_at(step));
          if (step == own_step) x /= pivot;
          const T known = lanes.from(x, step - first);
          if (step < own_step) x -= coefficient * known;
        }
        if (own_step < n) b(i, j) = x;
        __syncwarp(lanes.mask);
      }
    });
  }

 private:
  template <class Action>
  __device__ static void for_lines(Index count, Lanes lanes, Action action) {
    for (Count j = threadIdx.x / lanes.width; j < count; j += blockDim.x / lanes.width) action(j, lanes);
    __syncthreads();
  }
  template <class T>
  __device__ static T entry(Op op, Tile<const T> a, Index i, Index j) {
    return op == Op::none ? a(i, j) : conjugate(a(j, i));
  }
};

}  // namespace eigentile::kernels
