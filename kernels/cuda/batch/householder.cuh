// Unblocked Householder steps of one block on one member. In shared memory they are bound by its bandwidth:
// five accesses for each entry that a reflector meets.
#pragma once

#include "kernels/batch/line.hpp"
#include "kernels/cuda/batch/team.cuh"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels::batch {

template <class T>
constexpr Line<T> first_column(Slab<T> a) {
  return {a.data, a.rows, 1};
}

template <class T>
constexpr Line<T> first_row(Slab<T> a) {
  return {a.data, a.cols, a.ld};
}

/// Replaces x by the vector of the reflector of x, or of its conjugate, with the leading one written out.
template <class T>
__device__ Reflector<T> reflect(Line<T> x, bool conjugated = false) {
  // Every warp sums all of it, which is sooner than sharing the work and the sums.
  const auto squares_times = [&](Real<T> factor) {
    Real<T> sum = 0;
    for (int i = 1 + lane_id(); i < x.size; i += warp_size) sum += squared_magnitude(x[i] * factor);
    return warp_sum(sum);
  };
  const Reflector<T> reflector =
      make_reflector(conjugated ? conjugate(x[0]) : x[0], squares_times(1), squares_times);
  __syncthreads();
  for (int i = threadIdx.x; i < x.size; i += blockDim.x) {
    x[i] = i == 0 ? T(1) : (conjugated ? conjugate(x[i]) : x[i]) * reflector.scale;
  }
  __syncthreads();
  return reflector;
}

/// Deals `lines` to the lanes, and cuts each line into as many interleaved parts as leaves no warp idle.
struct Deal {
  int width;
  int parts;
  int line;
  int part;

  __device__ explicit Deal(int lines)
      : width(min((lines + warp_size - 1) / warp_size * warp_size, static_cast<int>(blockDim.x))),
        parts(blockDim.x / width),
        line(threadIdx.x % width),
        part(threadIdx.x / width) {}

  /// Adds up the parts of a line. `spare` has an entry for each thread. There is more than one part only if
  /// there is one round of lines.
  template <class T>
  __device__ T total(T mine, T* spare) const {
    if (parts == 1) return mine;
    spare[threadIdx.x] = mine;
    __syncthreads();
    T sum{};
    for (int other = 0; other < parts; ++other) sum += spare[line + other * width];
    return sum;
  }
};

/// The entries `first`, `first + step`, ... of x, four at a time so that their loads are in flight together.
template <class T, class Weight>
__device__ T weighted_sum(Line<T> x, int first, int step, Weight weight) {
  T sums[4]{};
  int i = first;
  for (; i + 3 * step < x.size; i += 4 * step) {
#pragma unroll
    for (int k = 0; k < 4; ++k) sums[k] += x[i + k * step] * weight(i + k * step);
  }
  for (; i < x.size; i += step) sums[0] += x[i] * weight(i);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Replaces those entries by `update(i, x[i])`. All four are read before any is written, which the compiler
/// cannot know to be safe.
template <class T, class Update>
__device__ void update_line(Line<T> x, int first, int step, Update update) {
  int i = first;
  for (; i + 3 * step < x.size; i += 4 * step) {
    T updated[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) updated[k] = update(i + k * step, x[i + k * step]);
#pragma unroll
    for (int k = 0; k < 4; ++k) x[i + k * step] = updated[k];
  }
  for (; i < x.size; i += step) x[i] = update(i, x[i]);
}

/// Multiplies by I - tau v v^H.
template <Side side, class T>
__device__ void apply_reflector(Slab<T> a, Line<T> v, T tau, T* spare) {
  constexpr bool left = side == Side::left;
  const int lines = left ? a.cols : a.rows;
  if (lines == 0 || tau == T{}) return;
  const auto line_of = [&](int k) { return left ? first_column(a.corner(0, k)) : first_row(a.corner(k, 0)); };
  const auto weight = [&](int i) { return left ? conjugate(v[i]) : v[i]; };
  const auto subtract = [&](Line<T> x, int first, int step, T factor) {
    update_line(x, first, step, [&](int i, T entry) { return entry - factor * conjugate(weight(i)); });
  };
  // Lanes go down a column where neighbouring columns are far apart in global memory, or too few.
  if (left && (!__isShared(a.data) || 8 * lines < min(a.rows, 4 * warp_size))) {
    for (int k = warp_id(); k < lines; k += warp_count()) {
      subtract(line_of(k), lane_id(), warp_size,
               tau * warp_sum(weighted_sum(line_of(k), lane_id(), warp_size, weight)));
    }
  } else {
    const Deal deal(lines);
    for (int k = deal.line; k - deal.line < lines; k += deal.width) {
      const bool active = k < lines && deal.part < deal.parts;
      const T sum = deal.total(active ? weighted_sum(line_of(k), deal.part, deal.parts, weight) : T{}, spare);
      if (active) subtract(line_of(k), deal.part, deal.parts, tau * sum);
    }
  }
  __syncthreads();
}

enum class Corners { shrinking, growing };

/// Calls `step(j, a.corner(j, j))` for each j below `count`. The corners that `cache` can hold are worked on
/// there, so that the time does not jump at the size that shared memory no longer holds.
template <Corners order, class T, class Step>
__device__ void for_corners(Slab<T> a, int count, Cache<T> cache, Step step) {
  int first_cached = cache.size > 0 ? 0 : count;
  while (first_cached < count && ((a.rows - first_cached) | 1) * (a.cols - first_cached) > cache.size)
    ++first_cached;
  const Slab<T> stored = a.corner(first_cached, first_cached);
  const Slab<T> cached{cache.data, stored.rows, stored.cols, stored.rows | 1};
  const auto move = [&](Slab<T> from, Slab<T> to) {
    __syncthreads();
    for_entries(from.rows, from.cols, [&](int i, int j) { to(i, j) = from(i, j); });
  };
  constexpr bool shrinks = order == Corners::shrinking;
  for (int turn = 0; turn < count; ++turn) {
    const int j = shrinks ? turn : count - 1 - turn;
    const int k = j - first_cached;
    if (k >= 0 && (shrinks ? k == 0 : j == count - 1)) move(stored, cached);
    step(j, k >= 0 ? cached.corner(k, k) : a.corner(j, j));
    if (k >= 0 && (shrinks ? j == count - 1 : k == 0)) move(cached, stored);
  }
}

/// Turns the reflectors on and below the diagonal of the first `count` columns into their product.
template <class T>
__device__ void form_product(Slab<T> a, int count, const T* taus, T* spare, Cache<T> cache = {}) {
  for_entries(a.rows, a.cols, [&](int i, int j) {
    if (j >= count || i < j) a(i, j) = i == j ? 1 : 0;
  });
  for_corners<Corners::growing>(a, count, cache, [&](int j, Slab<T> corner) {
    const Line<T> v = first_column(corner);
    const T tau = taus[j];
    apply_reflector<Side::left>(corner.corner(0, 1), v, tau, spare);
    for (int i = threadIdx.x; i < v.size; i += blockDim.x) v[i] = i == 0 ? T(1) - tau : -tau * v[i];
    __syncthreads();
  });
}

/// target = diag(1, q)
template <class T>
__device__ void store_bordered(Slab<T> q, Slab<T> target) {
  for_entries(target.rows, target.cols,
              [&](int i, int j) { target(i, j) = i > 0 && j > 0 ? q(i - 1, j - 1) : T(i == j ? 1 : 0); });
}

}  // namespace eigentile::kernels::batch
