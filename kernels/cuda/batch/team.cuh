// A block of threads works on one member, with its arrays in shared memory as far as they fit.
// Every function here is called by the whole block, and those that write end with it in step.
#pragma once

#include <bit>

#include "kernels/batch/loaded.hpp"
#include "kernels/batch/solvers.hpp"
#include "kernels/cuda/warp.cuh"
#include "kernels/elementwise/columns.hpp"
#include "kernels/elementwise/copy.hpp"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels::batch {

inline constexpr int largest_team = 512;

/// A single warp for the smallest members, since a multiprocessor runs dozens of those at once.
inline int team_size(Index rows, Index cols) {
  const Index entries = rows * cols;
  if (entries <= 32 * 32) return warp_size;
  if (entries <= 64 * 64) return 64;
  return entries <= 90 * 90 ? 128 : (entries <= 128 * 128 ? 256 : largest_team);
}

template <template <class> class Holder, class T>
Holder<Native<T>> as_native(const Holder<T>& value) {
  return std::bit_cast<Holder<Native<T>>>(value);
}

/// A matrix with 32-bit indices.
template <class T>
struct Slab {
  T* data;
  int rows;
  int cols;
  int ld;

  constexpr T& operator()(int i, int j) const { return data[i + j * ld]; }
  constexpr Slab corner(int i, int j) const { return {data + i + j * ld, rows - i, cols - j, ld}; }
  constexpr Slab first(int height, int width) const { return {data, height, width, ld}; }
};

template <class T>
__device__ Slab<T> slab_of(Packed<T> members, Index k) {
  const int rows = static_cast<int>(members.rows);
  return {members[k].data, rows, static_cast<int>(members.cols), rows};
}

/// Shared memory for the last rows and columns of a matrix that is in global memory.
template <class T>
struct Cache {
  T* data = nullptr;
  int size = 0;
};

/// Hands out a block's arrays in turn: from shared memory, or from its part of global scratch if they do not
/// fit. The host goes through the same steps to learn the sizes.
struct Room {
  Index near_size = 0;
  Index far_size = 0;
  std::uintptr_t near = 0;
  std::uintptr_t far = 0;
  Index near_used = 0;
  Index far_used = 0;

  template <class T>
  EIGENTILE_HOST_DEVICE T* take(Index count) {
    const Index bytes = ceil_div(count * static_cast<Index>(sizeof(T)), 16) * 16;
    const bool fits = near_used + bytes <= near_size;
    Index& used = fits ? near_used : far_used;
    used += bytes;
    return reinterpret_cast<T*>((fits ? near : far) + used - bytes);
  }

  /// An odd `ld` keeps both rows and columns free of bank conflicts.
  template <class T>
  EIGENTILE_HOST_DEVICE Slab<T> take_matrix(int rows, int cols) {
    return {take<T>(Index{rows | 1} * cols), rows, cols, rows | 1};
  }

  /// Call it last. If a good part of such a matrix, but not all, fits in what is left of shared memory, it
  /// gets that.
  template <class T>
  EIGENTILE_HOST_DEVICE Cache<T> take_cache_for(int rows, int cols) {
    const Index left = (near_size - near_used) / 16 * 16 / static_cast<Index>(sizeof(T));
    if (far_used == 0 || 4 * left < Index{rows} * cols) return {};
    return {take<T>(left), static_cast<int>(left)};
  }

  __device__ Room of_block() const {
    return {near_size, far_size, reinterpret_cast<std::uintptr_t>(dynamic_shared<std::byte>()),
            far + blockIdx.x * far_size};
  }
};

/// `Arrays` takes what it needs in its constructor.
template <class Arrays>
Room reserve_room(const CudaContext& context, Index count, const auto&... sizes) {
  Room trial{.near_size = context.limits().shared_memory};
  Arrays(trial, sizes...);
  if (trial.far_used > std::numeric_limits<int>::max() * Index{4}) {
    throw InvalidArgument("the matrix is too large for one block of GPU threads");
  }
  const std::byte* far = packed_scratch<std::byte>(context, count, trial.far_used).data;
  return {trial.near_used, trial.far_used, 0, reinterpret_cast<std::uintptr_t>(far)};
}

inline Grid grid_of(Index count, int threads, const Room& room) {
  return {count, threads, static_cast<std::size_t>(room.near_size)};
}

__device__ inline int warp_count() { return blockDim.x / warp_size; }

template <class Action>
__device__ void for_entries(int rows, int cols, Action action) {
  for (int entry = threadIdx.x; entry < rows * cols; entry += blockDim.x) action(entry % rows, entry / rows);
  __syncthreads();
}

/// `spare` has an entry for each warp.
template <class R>
__device__ R team_max(R mine, R* spare) {
  mine = warp_max(mine);
  if (lane_id() == 0) spare[warp_id()] = mine;
  __syncthreads();
  for (int warp = 0; warp < warp_count(); ++warp) mine = spare[warp] > mine ? spare[warp] : mine;
  __syncthreads();
  return mine;
}

/// Copies a member and scales it to the safe range. A Hermitian one is read from its lower triangle.
template <class T>
__device__ Loaded load(const View<const T>& source, Slab<T> target, T* spare, bool hermitian = false) {
  const int rows = static_cast<int>(source.rows);
  const int cols = static_cast<int>(source.cols);
  const bool by_columns = columns_are_denser(source);
  Real<T> largest = 0;
  for_entries(by_columns ? rows : cols, by_columns ? cols : rows, [&](int fast, int slow) {
    const int i = by_columns ? fast : slow;
    const int j = by_columns ? slow : fast;
    if (hermitian && i < j) return;
    T x = source.conjugated ? conjugate(source(i, j)) : source(i, j);
    if (hermitian && i == j) x = real_part(x);
    if (hermitian) target(j, i) = conjugate(x);
    target(i, j) = x;
    largest = std::fmax(largest, size_of(x));
  });
  const Loaded loaded =
      Loaded::to_safe_range(team_max(largest, reinterpret_cast<Real<T>*>(spare)), rows, cols);
  if (loaded.exponent != 0) {
    for_entries(rows, cols,
                [&](int i, int j) { target(i, j) = times_power_of_two(target(i, j), -loaded.exponent); });
  }
  return loaded;
}

/// Brings the largest entry to [1, 2), and returns the exponent that undoes this.
template <class T>
__device__ int normalize(Slab<T> a, T* spare) {
  Real<T> largest = 0;
  for_entries(a.rows, a.cols, [&](int i, int j) { largest = std::fmax(largest, size_of(a(i, j))); });
  const int exponent = excess_exponent(team_max(largest, reinterpret_cast<Real<T>*>(spare)), 0);
  for_entries(a.rows, a.cols, [&](int i, int j) { a(i, j) = times_power_of_two(a(i, j), -exponent); });
  return exponent;
}

/// The unit scalar that gives a vector its sign convention, and the entry that this makes real.
template <class T>
struct Phase {
  T factor;
  int pivot;

  __device__ T turned(const T* vector, int i) const {
    const T x = vector[i] * factor;
    return i == pivot ? T(real_part(x)) : x;
  }
};

/// For one warp.
template <class T>
__device__ Phase<T> find_phase(const T* vector, int size) {
  Real<T> largest = -1;
  int row = 0;
  for (int i = lane_id(); i < size; i += warp_size) {
    if (const Real<T> square = squared_magnitude(vector[i]); square > largest) {
      largest = square;
      row = i;
    }
  }
  const int pivot = -warp_max(warp_max(largest) == largest ? -row : -size);
  return {inverse_phase(vector[pivot]), pivot};
}

}  // namespace eigentile::kernels::batch
