#pragma once

#include <bit>

#include "kernels/cuda/warp.cuh"

namespace eigentile::kernels {

/// How many of every `step`th position in `range` come before `position` when sorted by key, ties by
/// position. Keys are compared as integers: that orders even NaN, so the places are a permutation whatever
/// happens.
template <class Key>
__device__ int count_before(Range range, int step, Index position, Key key) {
  const auto ordered = [&](Index i) {
    using Bits = std::conditional_t<sizeof(key(i)) == sizeof(int), int, long long>;
    const auto bits = std::bit_cast<Bits>(key(i));
    return bits < 0 ? -(bits & std::numeric_limits<Bits>::max()) : bits;
  };
  const auto own = ordered(position);
  int before = 0;
  for (Index i = range.begin; i < range.end; i += step) {
    const auto other = ordered(i);
    before += other < own || (other == own && i < position) ? 1 : 0;
  }
  return before;
}

/// The place of `position` in the sorted `range`. One warp counts it.
template <class Key>
__device__ Index warp_rank(Range range, Index position, Key key) {
  return range.begin + warp_sum(count_before({range.begin + lane_id(), range.end}, warp_size, position, key));
}

}  // namespace eigentile::kernels
