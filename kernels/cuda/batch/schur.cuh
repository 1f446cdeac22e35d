// The Schur form of one member by one block: Hessenberg reduction, then the QR iteration of francis.hpp.
//
// Each step of a bulge is two barriers, with a thread for each row or column that it meets. Latency bounds
// it.
#pragma once

#include "kernels/batch/francis.hpp"
#include "kernels/cuda/batch/householder.cuh"

namespace eigentile::kernels::batch {

/// h = z^H h z. An empty z is not formed.
template <class T>
__device__ void reduce_to_hessenberg(Slab<T> h, Slab<T> z, T* taus, T* spare) {
  const int n = h.rows;
  for (int j = 0; j + 2 < n; ++j) {
    const Line<T> v = first_column(h.corner(j + 1, j));
    const Reflector<T> reflector = reflect(v);
    apply_reflector<Side::right>(h.corner(0, j + 1), v, reflector.tau, spare);
    apply_reflector<Side::left>(h.corner(j + 1, j + 1), v, conjugate(reflector.tau), spare);
    if (threadIdx.x == 0) taus[j] = reflector.tau;
    for_entries(v.size, 1, [&](int i, int) {
      if (z.cols > 0) z(j + 1 + i, j + 1) = v[i];
      v[i] = i == 0 ? reflector.beta : 0;
    });
  }
  if (z.cols == 0) return;
  for_entries(n, 1, [&](int i, int) { z(i, 0) = z(0, i) = i == 0 ? 1 : 0; });
  form_product(z.corner(1, 1), max(n - 2, 0), taus, spare);
}

template <class T>
using NativeComplex = cuda::std::complex<Real<T>>;

/// Without z, only the block itself is kept up to date.
template <class T>
__device__ void francis_sweep(Slab<T> h, Slab<T> z, int low, int high, Shifts<T> shifts) {
  const int top = z.cols > 0 ? 0 : low;
  const int end = z.cols > 0 ? h.cols : high + 1;
  Bulge<T> bulge = first_bulge(h, low, shifts);
  __syncthreads();
  for (int k = low; k < high; ++k) {
    const bool has_third = k + 2 <= high;
    if (k > low) bulge = Bulge<T>(h(k, k - 1), h(k + 1, k - 1), has_third ? h(k + 2, k - 1) : T{}, has_third);
    for (int item = threadIdx.x; item < z.cols + end - k; item += blockDim.x) {
      if (item < z.cols) {
        bulge.template apply<Side::right>(&z(item, k), z.ld);
      } else {
        bulge.template apply<Side::left>(&h(k, k + item - z.cols), 1);
      }
    }
    __syncthreads();
    if (k > low && threadIdx.x < (has_third ? 3U : 2U))
      h(k + threadIdx.x, k - 1) = threadIdx.x == 0 ? bulge.reflector.beta : 0;
    for (int i = top + threadIdx.x; i <= min(k + 3, high); i += blockDim.x)
      bulge.template apply<Side::right>(&h(i, k), h.ld);
    __syncthreads();
  }
}

/// For one warp.
template <class T>
__device__ Real<T> largest_entry(Slab<T> a) {
  Real<T> largest = 0;
  for (int j = 0; j < a.cols; ++j) {
    for (int i = lane_id(); i < a.rows; i += warp_size) largest = std::fmax(largest, size_of(a(i, j)));
  }
  return warp_max(largest);
}

/// False if the bound on the sweeps is reached.
template <class T>
__device__ bool reduce_to_schur(Slab<T> h, Slab<T> z) {
  using R = Real<T>;
  int sweeps_left = most_sweeps(h.rows);
  int stalled = 0;
  for (int low = 0, high = h.rows - 1; high > 0;) {
    const int order = high - low + 1;
    const R norm = stalled < patience ? 0 : largest_entry(h.corner(low, low).first(order, order));
    const R floor = std::fmax(std::numeric_limits<R>::epsilon() * norm, least_safe_square<R>);
    low = 0;
    for (int i = 1 + lane_id(); i <= high; i += warp_size) {
      if (size_of(h(i, i - 1)) <= floor || is_negligible<T>(h, i, high)) low = i;
    }
    low = warp_max(low);
    __syncthreads();
    if (low > 0 && threadIdx.x == 0) h(low, low - 1) = 0;
    if (high - low < 2) {
      high = low - 1;
      stalled = 0;
      continue;
    }
    if (sweeps_left-- == 0) return false;
    francis_sweep(h, z, low, high, choose_shifts<T, NativeComplex<T>>(h, low, high, stalled++));
  }
  __syncthreads();
  return true;
}

}  // namespace eigentile::kernels::batch
