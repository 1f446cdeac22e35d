// Products in double precision on the tensor cores of compute capability 9.0 and later.
#pragma once

#include <map>
#include <mutex>

#include "kernels/cuda/warp.cuh"

namespace eigentile::kernels {

/// A warp's 16 x 8 real matrix, or its 8 x 8 complex one with the imaginary parts as the lower half. A lane
/// has two neighbours in a row of each half.
struct Fragment {
  static constexpr int width = 8;

  double2 upper;
  double2 lower;

  __device__ static int row() { return lane_id() / 4; }
  __device__ static int first_column() { return lane_id() % 4 * 2; }

  __device__ Fragment operator+(const Fragment& other) const {
    return {{upper.x + other.upper.x, upper.y + other.upper.y},
            {lower.x + other.lower.x, lower.y + other.lower.y}};
  }
  __device__ Fragment times_i() const { return {{-lower.x, -lower.y}, upper}; }

  /// Adds a b, where `b` is this lane's part of a real 8 x 8 matrix.
  __device__ void add_product(const Fragment& a, double2 b) {
#if __CUDA_ARCH__ >= 900
    // The instruction wants the inner index in another order, which is all one as long as a and b agree.
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(upper.x), "+d"(upper.y), "+d"(lower.x), "+d"(lower.y)
        : "d"(a.upper.x), "d"(a.lower.x), "d"(a.upper.y), "d"(a.lower.y), "d"(b.x), "d"(b.y));
#else
    __trap();
#endif
  }
};

/// An 8 x 8 right factor, in the order in which the lanes load it.
template <bool complex>
struct RightFactor {
  double2 parts[complex ? 2 : 1][warp_size];

  /// For a whole warp, from `entry(i, j)`.
  template <class Entry>
  __device__ void set(Entry entry) {
    const auto first = entry(Fragment::first_column(), Fragment::row());
    const auto second = entry(Fragment::first_column() + 1, Fragment::row());
    parts[0][lane_id()] = {real_part(first), real_part(second)};
    if constexpr (complex) parts[1][lane_id()] = {imag_part(first), imag_part(second)};
  }

  /// sum += a * this
  __device__ void accumulate(const Fragment& a, Fragment& sum) const {
    sum.add_product(a, parts[0][lane_id()]);
    if constexpr (complex) sum.add_product(a.times_i(), parts[1][lane_id()]);
  }
};

/// Whether `kernel` was compiled with them, and the current GPU has them at full speed.
template <auto kernel>
bool has_tensor_cores() {
  // The ratio takes a millisecond to read.
  static std::mutex mutex;
  static auto& answers = *new std::map<int, bool>;
  int device = 0;
  check(cudaGetDevice(&device));
  const std::lock_guard lock(mutex);
  if (!answers.contains(device)) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel));
    int slowdown = 0;
    check(cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, device));
    answers[device] = attributes.ptxVersion >= 90 && slowdown <= 2;
  }
  return answers[device];
}

}  // namespace eigentile::kernels
