// Products with small square matrices, by a block in which a lane is a row and a warp holds four columns.
#pragma once

#include "kernels/cuda/householder/tall_product.hpp"
#include "kernels/cuda/product/terms.cuh"
#include "kernels/cuda/warp.cuh"

namespace eigentile::kernels {

inline constexpr int patch_side = warp_size;
inline constexpr int patch_threads = 8 * warp_size;

/// A right factor in shared memory, of which each warp touches only its own columns.
template <class T>
struct alignas(16) Patch {
  T columns[patch_side][patch_side];
};

/// A left factor in shared memory, whose rows and columns both fall into different banks.
template <class T>
struct PaddedPatch {
  T columns[patch_side][patch_side + 1];
};

/// A thread's entries of a product.
template <class T>
struct Share {
  static constexpr int width = patch_side * warp_size / patch_threads;

  T at[width] = {};

  __device__ static int column(int c) { return warp_id() * width + c; }

  /// Of the 32 rows from `first_row` on. What lies outside `a` is zero.
  __device__ static Share of(Tile<const T> a, Index first_row = 0) {
    Share share;
    const Index i = first_row + lane_id();
#pragma unroll
    for (int c = 0; c < width; ++c) share.at[c] = i < a.rows && column(c) < a.cols ? a(i, column(c)) : T{};
    return share;
  }

  /// Of the sum's columns from `first_column` on.
  __device__ static Share of(const Terms<const T>& terms, Index first_column) {
    Share sum;
#pragma unroll(sizeof(T) > 8 ? 4 : 8)
    for (Index term = 0; term < terms.count; ++term) {
      const Share next =
          of(terms[term].block(0, first_column, terms.first.rows, terms.first.cols - first_column));
#pragma unroll
      for (int c = 0; c < width; ++c) sum.at[c] += next.at[c];
    }
    return sum;
  }

  __device__ void store(Tile<T> a, Index first_row) const {
    const Index i = first_row + lane_id();
#pragma unroll
    for (int c = 0; c < width; ++c) {
      if (i < a.rows && column(c) < a.cols) a(i, column(c)) = at[c];
    }
  }

  template <class AnyPatch>
  __device__ void put(AnyPatch& patch) const {
    __syncwarp();
#pragma unroll
    for (int c = 0; c < width; ++c) patch.columns[column(c)][lane_id()] = at[c];
    __syncwarp();
  }

  /// `left(l)` is entry l of this lane's row. All are fetched at once.
  template <class Left>
  __device__ __forceinline__ void add_product(Left left, const Patch<T>& right) {
    T row[patch_side];
#pragma unroll
    for (int l = 0; l < patch_side; ++l) row[l] = left(l);
    // Or the compiler would load `right` once for the caller's whole loop, and spill it.
    __syncwarp();
#pragma unroll
    for (int l = 0; l < patch_side; ++l) {
#pragma unroll
      for (int c = 0; c < width; ++c) at[c] += row[l] * right.columns[column(c)][l];
    }
  }

  /// With the 32 rows of `left` from `first_row` on.
  __device__ __forceinline__ void add_product(Tile<const T> left, Index first_row, const Patch<T>& right) {
    const Index i = first_row + lane_id();
    const int length = i < left.rows ? static_cast<int>(left.cols) : 0;
    add_product([&](int l) { return l < length ? left(i, l) : T{}; }, right);
  }
};

/// x = factor op(t) x
template <class T>
__device__ __forceinline__ void multiply_in_place(Real<T> factor, Op op, const PaddedPatch<T>& t,
                                                  Patch<T>& x) {
  Share<T> product;
  product.add_product(
      [&](int l) {
        return factor * (op == Op::none ? t.columns[l][lane_id()] : conjugate(t.columns[lane_id()][l]));
      },
      x);
  product.put(x);
}

}  // namespace eigentile::kernels
