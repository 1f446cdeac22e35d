// The Schur form of one member by one block: Hessenberg reduction, then Francis's double-shift QR. Real and
// complex matrices take the same steps, and both keep blocks of order two on the diagonal.
//
// Each step of a bulge is two barriers, with a thread for each row or column that it meets. Latency bounds
// it.
#pragma once

#include "kernels/batch/schur_vectors.hpp"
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

/// The two eigenvalues of this matrix of order two.
template <class T>
struct Shifts {
  T first;
  T above;
  T below;
  T second;
};

template <class T>
__device__ Shifts<T> choose_shifts(Slab<T> h, int low, int high, int stalled) {
  using R = Real<T>;
  if (stalled > 0 && stalled % 10 == 0) {
    // Shifts that owe nothing to the matrix's symmetry, from either end in turn.
    const bool top = stalled % 20 == 0;
    const R size = top ? size_of(h(low + 1, low)) + size_of(h(low + 2, low + 1))
                       : size_of(h(high, high - 1)) + size_of(h(high - 1, high - 2));
    const T centre = (top ? h(low, low) : h(high, high)) + R(0.75) * size;
    return {centre, R(-0.4375) * size, size, centre};
  }
  const Shifts<T> corner{h(high - 1, high - 1), h(high - 1, high), h(high, high - 1), h(high, high)};
  if constexpr (!is_complex<T>) {
    // Of two real ones, the nearer twice.
    const auto nearer =
        ValuePair<NativeComplex<T>>(corner.first, corner.above, corner.below, corner.second).second;
    if (nearer.imag() == 0) return {nearer.real(), 0, 0, nearer.real()};
  }
  return corner;
}

/// A reflector of order three, or of order two with a third entry of zero.
template <class T>
struct Bulge {
  Reflector<T> reflector;
  T second;
  T third;
  bool has_third;

  __device__ Bulge(T x, T y, T z, bool has_third) : has_third(has_third) {
    using R = Real<T>;
    const R size =
        std::fmax(std::fmax(size_of(x), size_of(y)), std::fmax(size_of(z), std::numeric_limits<R>::min()));
    const R inverse = 1 / size;
    reflector = make_reflector(x * inverse, squared_magnitude(y * inverse) + squared_magnitude(z * inverse));
    reflector.beta *= size;
    second = y * inverse * reflector.scale;
    third = z * inverse * reflector.scale;
  }

  /// The adjoint from the left, on entries of a column; or itself from the right, on entries of a row.
  template <Side side>
  __device__ void apply(T* x, int stride) const {
    const auto weight = [](T v) { return side == Side::left ? conjugate(v) : v; };
    const T x0 = x[0];
    const T x1 = x[stride];
    const T x2 = has_third ? x[2 * stride] : T{};
    const T sum = weight(reflector.tau) * (x0 + weight(second) * x1 + weight(third) * x2);
    x[0] = x0 - sum;
    x[stride] = x1 - sum * conjugate(weight(second));
    if (has_third) x[2 * stride] = x2 - sum * conjugate(weight(third));
  }
};

/// Without z, only the block itself is kept up to date.
template <class T>
__device__ void francis_sweep(Slab<T> h, Slab<T> z, int low, int high, Shifts<T> shifts) {
  const int top = z.cols > 0 ? 0 : low;
  const int end = z.cols > 0 ? h.cols : high + 1;
  // The first column of the shift polynomial, from differences, which are exact in a cluster. One factor of
  // each product is scaled to at most one, or they could overflow or underflow.
  const T gap = h(low, low) - shifts.first;
  const Real<T> unit = 1 / (size_of(gap) + size_of(h(low + 1, low)) + size_of(shifts.below));
  const T below = h(low + 1, low) * unit;
  Bulge<T> bulge(gap * unit * (h(low, low) - shifts.second) - shifts.below * unit * shifts.above +
                     h(low, low + 1) * below,
                 below * (gap + (h(low + 1, low + 1) - shifts.second)), below * h(low + 2, low + 1), true);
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

/// Whether h(i, i - 1) is negligible beside its neighbours, and by Ahues and Tisseur's test would not disturb
/// a small eigenvalue either.
template <class T>
__device__ bool is_negligible(Slab<T> h, int i) {
  using R = Real<T>;
  constexpr R epsilon = std::numeric_limits<R>::epsilon();
  const R below = size_of(h(i, i - 1));
  const R own = size_of(h(i, i));
  R neighbours = size_of(h(i - 1, i - 1)) + own;
  if (neighbours == 0)
    neighbours = (i > 1 ? size_of(h(i - 1, i - 2)) : 0) + (i + 1 < h.rows ? size_of(h(i + 1, i)) : 0);
  if (below > epsilon / 2 * neighbours) return false;
  const R above = size_of(h(i - 1, i));
  const R gap = size_of(h(i - 1, i - 1) - h(i, i));
  const R sum = std::fmax(below, above) + std::fmax(own, gap);
  return std::fmin(below, above) * (std::fmax(below, above) / sum) <=
         std::fmax(epsilon * std::fmin(own, gap) * (std::fmax(own, gap) / sum), least_safe_square<R>);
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
  int sweeps_left = 30 * max(h.rows, 10);
  int stalled = 0;
  for (int low = 0, high = h.rows - 1; high > 0;) {
    // Where the neighbours' test takes too long, as among the rounding errors of a low rank, the block's norm
    // serves.
    const int order = high - low + 1;
    const R norm = stalled < 15 ? 0 : largest_entry(h.corner(low, low).first(order, order));
    const R floor = std::fmax(std::numeric_limits<R>::epsilon() * norm, least_safe_square<R>);
    low = 0;
    for (int i = 1 + lane_id(); i <= high; i += warp_size) {
      if (size_of(h(i, i - 1)) <= floor || is_negligible(h.first(high + 1, high + 1), i)) low = i;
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
    francis_sweep(h, z, low, high, choose_shifts(h, low, high, stalled++));
  }
  __syncthreads();
  return true;
}

}  // namespace eigentile::kernels::batch
