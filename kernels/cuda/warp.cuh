// Exchanges within a warp. Sums are in a fixed order, so they have the same bits in every lane and run.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace eigentile::kernels {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffff;

__device__ inline int lane_id() { return threadIdx.x % warp_size; }
__device__ inline int warp_id() { return threadIdx.x / warp_size; }

template <class T>
__device__ T from_lane(T x, int lane) {
  if constexpr (is_complex<T>) {
    return {from_lane(x.real(), lane), from_lane(x.imag(), lane)};
  } else {
    return __shfl_sync(all_lanes, x, lane);
  }
}

/// From the lane whose number differs in the bits of `mask`.
template <class T>
__device__ T from_partner(T x, int mask) {
  if constexpr (is_complex<T>) {
    return {from_partner(x.real(), mask), from_partner(x.imag(), mask)};
  } else {
    return __shfl_xor_sync(all_lanes, x, mask);
  }
}

template <class T>
__device__ T warp_sum(T x) {
#pragma unroll
  for (int mask = warp_size / 2; mask > 0; mask /= 2) x += from_partner(x, mask);
  return x;
}

template <class T>
__device__ T warp_max(T x) {
#pragma unroll
  for (int mask = warp_size / 2; mask > 0; mask /= 2) {
    const T other = from_partner(x, mask);
    x = other > x ? other : x;
  }
  return x;
}

/// Sums `count` values at once, with far fewer shuffles than one by one: lane l gets sum `l % count`.
template <int count, class T>
__device__ T warp_sums(T (&values)[count]) {
#pragma unroll
  for (int half = count / 2; half > 0; half /= 2) {
    const bool upper = (lane_id() & half) != 0;
#pragma unroll
    for (int k = 0; k < count / 2; ++k) {
      if (k >= half) continue;
      const T kept = upper ? values[k + half] : values[k];
      values[k] = kept + from_partner(upper ? values[k] : values[k + half], half);
    }
  }
  T sum = values[0];
#pragma unroll
  for (int mask = count; mask < warp_size; mask *= 2) sum += from_partner(sum, mask);
  return sum;
}

/// Lane l's value k changes places with lane k's value l.
template <class T>
__device__ __forceinline__ void warp_transpose(T (&values)[warp_size]) {
#pragma unroll
  for (int bit = 1; bit < warp_size; bit *= 2) {
    const bool upper = (lane_id() & bit) != 0;
#pragma unroll
    for (int k = 0; k < warp_size; ++k) {
      if ((k & bit) != 0) continue;
      const T received = from_partner(upper ? values[k] : values[k + bit], bit);
      values[k] = upper ? received : values[k];
      values[k + bit] = upper ? values[k + bit] : received;
    }
  }
}

/// Adds up the warps' shares of a sum, which lie `stride` apart in shared memory.
template <int count, class T>
__device__ T sum_of_shares(const T* shares, int stride = 1) {
  if constexpr (count == 1) {
    return shares[0];
  } else {
    return sum_of_shares<count / 2>(shares, stride) +
           sum_of_shares<count - count / 2>(shares + count / 2 * stride, stride);
  }
}

/// Sums over a block, with one barrier. The shares of warps that the block lacks must be zero.
template <class T, int warps>
__device__ T block_sum(T mine, T (&shares)[warps]) {
  mine = warp_sum(mine);
  if (lane_id() == 0) shares[warp_id()] = mine;
  __syncthreads();
  return sum_of_shares<warps>(shares);
}

}  // namespace eigentile::kernels
