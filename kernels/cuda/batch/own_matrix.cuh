// Where a thread's own matrices lie: in shared memory, where subscripts need not be constants. Those of a
// warp's lanes are interleaved.
#pragma once

#include "kernels/batch/own_matrix.hpp"
#include "kernels/cuda/batch/team.cuh"

namespace eigentile::kernels::batch {

/// From one entry to the next. Both the lanes' entries and a lane's own then fall into different banks.
inline constexpr int own_stride = warp_size + 1;

/// For a whole warp, whose lanes have consecutive members of `count`. Stores as much as `targets` has.
template <class T>
__device__ __forceinline__ void store_together(OwnMatrix<T> own, Packed<T> targets, Index count) {
  const Index first = global_thread() - lane_id();
  const int height = static_cast<int>(targets.rows);
  const int size = height * static_cast<int>(targets.cols);
  const int entries = size * static_cast<int>(std::clamp<Index>(count - first, 0, warp_size));
  // Exact for such small numbers, and much faster than a division.
  const auto quotient = [](int a, int b) { return static_cast<int>((a + 0.5F) * __frcp_rn(b)); };
  __syncwarp();
  for (int e = lane_id(); e < entries; e += warp_size) {
    const int lane = quotient(e, size);
    const int j = quotient(e - lane * size, height);
    targets.data[first * size + e] = (&own(e - lane * size - j * height, j))[lane - lane_id()];
  }
}

/// Hands out a warp's matrices in turn. The host goes through the same steps to learn
/// the size.
struct OwnMemory {
  std::byte* start = nullptr;
  Index next = 0;
  int lane = 0;

  __device__ static OwnMemory of_warp(int bytes) {
    return {dynamic_shared<std::byte>() + warp_id() * bytes, 0, lane_id()};
  }

  template <class T>
  EIGENTILE_HOST_DEVICE OwnMatrix<T> take(int rows, int cols) {
    T* const data = start == nullptr ? nullptr : reinterpret_cast<T*>(start + next) + lane;
    next += ceil_div(rows * cols * own_stride * Index{sizeof(T)}, 16) * 16;
    return {data, rows, cols, own_stride, rows * own_stride};
  }
};

}  // namespace eigentile::kernels::batch
