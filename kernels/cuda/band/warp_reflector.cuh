#pragma once

#include "kernels/cuda/warp.cuh"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels {

/// A reflector that a warp holds, one entry to a lane.
template <class T>
struct WarpReflector {
  T v{};
  T tau{};
  Real<T> beta = 0;

  /// Clears all but the first entry of x.
  __device__ static WarpReflector clearing(T x) {
    const auto squares = [&](T entry) { return warp_sum(lane_id() > 0 ? squared_magnitude(entry) : 0); };
    const Reflector<T> h =
        make_reflector(from_lane(x, 0), squares(x), [&](Real<T> factor) { return squares(x * factor); });
    return {lane_id() == 0 ? T(1) : x * h.scale, h.tau, h.beta};
  }
  __device__ static WarpReflector load(const T* stored) {
    return {lane_id() == 0 ? T(1) : stored[lane_id()], stored[0]};
  }
  /// This lane's entry as it is stored: tau takes the place of the leading one.
  __device__ T packed() const { return lane_id() == 0 ? tau : v; }
  __device__ void store(T* stored, Index rows) const {
    if (lane_id() < rows) stored[lane_id()] = packed();
  }
  __device__ T cleared() const { return T(lane_id() == 0 ? beta : 0); }
};

}  // namespace eigentile::kernels
