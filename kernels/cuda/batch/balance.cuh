// Balancing of one member by one block: a similarity that isolates eigenvalues, and evens out rows and
// columns. Every warp makes each decision for itself, so the block meets only to change the matrix.
#pragma once

#include "kernels/cuda/batch/householder.cuh"

namespace eigentile::kernels::batch {

/// Rows and columns `low` to `high` hold the eigenvalues that are not on the diagonal already.
struct Core {
  int low;
  int high;
};

/// Row i of the result is row `origins[i]` of the matrix that was given, and so for columns.
template <class T>
__device__ Core isolate_eigenvalues(Slab<T> a, int* origins) {
  const int n = a.rows;
  for_entries(n, 1, [&](int i, int) { origins[i] = i; });
  Core core{0, n - 1};
  for (bool by_rows = true; core.low < core.high;) {
    int found = -1;
    for (int i = core.low + lane_id(); i <= core.high; i += warp_size) {
      int j = core.low;
      while (j <= core.high && (j == i || (by_rows ? a(i, j) : a(j, i)) == T{})) ++j;
      if (j > core.high) found = i;
    }
    found = warp_max(found);
    if (found < 0 && !by_rows) break;
    if (found < 0) {
      by_rows = false;
      continue;
    }
    const int edge = by_rows ? core.high-- : core.low++;
    __syncthreads();
    if (threadIdx.x == 0) exchange(origins[found], origins[edge]);
    for_entries(n, 1, [&](int i, int) { exchange(a(i, found), a(i, edge)); });
    for_entries(n, 1, [&](int j, int) { exchange(a(found, j), a(edge, j)); });
  }
  return core;
}

/// Of a row or a column.
template <class R>
struct Sizes {
  /// Of its entries in the core. With the diagonal among them, a nearly triangular matrix is left alone.
  R sum = 0;
  /// How many doublings its other entries can take.
  int headroom = 0;
};

/// For one warp. The line meets the diagonal at position i.
template <class T, class R = Real<T>>
__device__ Sizes<R> sizes_of(Line<T> line, int i, Core core) {
  R sum = 0;
  R largest = std::numeric_limits<R>::min();
  for (int j = lane_id(); j < line.size; j += warp_size) {
    if (core.low <= j && j <= core.high) sum += size_of(line[j]);
    if (j != i) largest = std::fmax(largest, size_of(line[j]));
  }
  return {warp_sum(sum), highest_safe_exponent<T>(line.size, line.size) - std::ilogb(warp_max(largest))};
}

/// Makes a = D^-1 a D, where D has 2 to the `exponents`, which start at zero. Returns whether it changed
/// anything.
template <class T>
__device__ bool even_out(Slab<T> a, Core core, int* exponents) {
  constexpr int most_passes = 32;
  int pass = 0;
  for (bool changed = true; changed && pass < most_passes; pass += changed ? 1 : 0) {
    changed = false;
    for (int i = core.low; i <= core.high; ++i) {
      const auto column = sizes_of(first_column(a.corner(0, i)), i, core);
      const auto row = sizes_of(first_row(a.corner(i, 0)), i, core);
      if (column.sum == 0 || row.sum == 0) continue;
      const int step =
          max(-row.headroom, min((std::ilogb(row.sum) - std::ilogb(column.sum)) / 2, column.headroom));
      if (std::ldexp(column.sum, step) + std::ldexp(row.sum, -step) >= Real<T>(0.95) * (column.sum + row.sum))
        continue;
      changed = true;
      __syncthreads();
      for_entries(a.rows, 1, [&](int j, int) {
        if (j == i) {
          exponents[i] += step;
        } else {
          a(j, i) = times_power_of_two(a(j, i), step);
          a(i, j) = times_power_of_two(a(i, j), -step);
        }
      });
    }
  }
  return pass > 0;
}

}  // namespace eigentile::kernels::batch
