// The neighbouring lanes of a warp that share one row or column: as many as it has entries, or a whole warp.
// cpu/team.hpp has the host's counterpart.
#pragma once

#include "kernels/cuda/warp.cuh"

namespace eigentile::kernels {

struct LaneGroup {
  Index length;
  int width = width_for(length);
  int own = threadIdx.x & (width - 1);
  unsigned mask = all_lanes >> (warp_size - width) << (lane_id() - own);

  static constexpr int width_for(Index length) {
    int width = 1;
    while (width < warp_size && width < length) width *= 2;
    return width;
  }

  __device__ bool leads() const { return own == 0; }
  template <class Action>
  __device__ void for_each(Action action) const {
    for (Index i = own; i < length; i += width) action(i);
  }
  template <class Term>
  __device__ auto sum(Term term) const {
    decltype(term(0)) total{};
#pragma unroll 4
    for (Index i = own; i < length; i += width) total += term(i);
    for (int bit = 1; bit < width; bit *= 2) total += from(total, own ^ bit);
    return total;
  }
  template <class Term>
  __device__ double maximum(Term term) const {
    double largest = 0;
#pragma unroll 4
    for (Index i = own; i < length; i += width) largest = fmax(largest, term(i));
    for (int bit = 1; bit < width; bit *= 2) largest = fmax(largest, from(largest, own ^ bit));
    return largest;
  }
  template <class T>
  __device__ T from(T x, int lane) const {
    if constexpr (is_complex<T>) {
      return {from(x.real(), lane), from(x.imag(), lane)};
    } else {
      return __shfl_sync(mask, x, lane, width);
    }
  }
};

}  // namespace eigentile::kernels
