// A warp's product of four fragments side by side and a 32 x 32 matrix that was laid out for it beforehand.
// All warps of a warpgroup must take part.
#pragma once

#include "kernels/cuda/tensor/fragment.cuh"
#include "kernels/cuda/tensor/split_product.cuh"

namespace eigentile::kernels {

/// In double precision.
template <class T, int compute_capability, class R = Real<T>>
struct SquareProduct {
  static constexpr int capability = compute_capability;
  using Left = Fragment<R>;
  struct Right {
    RightFactor<is_complex<T>> at[4][4];
  };

  /// For a whole block, from `entry(i, j)`.
  template <class Entry>
  __device__ static void set(Right& b, Entry entry) {
    for (int k = warp_id(); k < 16; k += blockDim.x / warp_size)
      b.at[k / 4][k % 4].set([&](int i, int j) { return entry(k / 4 * 8 + i, k % 4 * 8 + j); });
  }

  __device__ static Left left(const Fragment<R>& a) { return a; }

  /// sum += a b
  __device__ __forceinline__ static void add(Fragment<R> (&sum)[4], Left (&a)[4], const Right& b) {
    Fragment<R> imaginary[4] = {};
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      const auto& parts = b.at[k / 4][k % 4].parts;
      Fp64Sum<capability>::add_product(sum[k % 4], a[k / 4], parts[0][lane_id()]);
      if constexpr (is_complex<T>)
        Fp64Sum<capability>::add_product(imaginary[k % 4], a[k / 4], parts[1][lane_id()]);
    }
#pragma unroll
    for (int j = 0; j < 4 && is_complex<T>; ++j) sum[j] = sum[j] + imaginary[j].times_i();
  }
};

template <class T, int compute_capability>
struct SquareProduct<T, compute_capability, float> {
  static constexpr int capability = compute_capability;
  /// Imaginary parts lie to the right of the real ones.
  using Product = SplitProduct<Tf32Split, 32 * parts_of<T>, capability >= 90>;
  using Left = Product::Left;
  using Right = Product::Right;

  template <class Entry>
  __device__ static void set(Right& b, Entry entry) {
    b.set([&](int i, int j) { return j < 32 ? real_part(entry(i, j)) : imag_part(entry(i, j - 32)); });
  }

  __device__ static Left left(const Fragment<float>& a) { return Left::of(a.at, a.at + 2); }

  __device__ __forceinline__ static void add(Fragment<float> (&sum)[4], Left (&a)[4], const Right& b) {
    typename Product::Sums large, small;
    Product::begin(a);
    Product::of_low_parts(small, a, b, false);
    Product::of_high_parts(large, a, b, false);
    Product::end(a, large, small);
    const auto fragment = [&](int j) {
      Fragment<float> x;
#pragma unroll
      for (int e = 0; e < 4; ++e) x.at[e] = large[4 * j + e] + small[4 * j + e] * (1 / Tf32Split::low_scale);
      return x;
    };
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      if constexpr (is_complex<T>) {
        sum[j] = sum[j] + (fragment(j) + fragment(4 + j).times_i());
      } else {
        sum[j] = sum[j] + fragment(j);
      }
    }
  }
};

}  // namespace eigentile::kernels
