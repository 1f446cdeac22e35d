// A warp's products of small matrices on tensor cores, as accurate as plain arithmetic in the same type.
#pragma once

#include "kernels/cuda/tensor/split.cuh"

namespace eigentile::kernels {

/// A warp's 16 x 8 real matrix, or its 8 x 8 complex one with the imaginary parts as the lower half. A lane
/// has two neighbours in one row of each half.
template <class R>
struct Fragment {
  static constexpr int width = 8;

  /// The upper half's, and then the lower half's.
  R at[4];

  __device__ static int row() { return lane_id() / 4; }
  __device__ static int first_column() { return lane_id() % 4 * 2; }

  __device__ Fragment operator+(const Fragment& other) const {
    return {at[0] + other.at[0], at[1] + other.at[1], at[2] + other.at[2], at[3] + other.at[3]};
  }
  __device__ Fragment times_i() const { return {-at[2], -at[3], at[0], at[1]}; }
};

template <class T>
inline constexpr int fragment_rows = is_complex<T> ? 8 : 16;

/// A fragment of the entries `entry(row, column)`, which are of type T.
template <class T, class R = Real<T>, class Entry>
__device__ __forceinline__ Fragment<R> fragment_of(Entry entry) {
  const int row = Fragment<R>::row();
  const int column = Fragment<R>::first_column();
  const T first = entry(row, column);
  const T second = entry(row, column + 1);
  if constexpr (is_complex<T>) {
    return {first.real(), second.real(), first.imag(), second.imag()};
  } else {
    return {first, second, entry(row + 8, column), entry(row + 8, column + 1)};
  }
}

/// Calls `action(row, column, entry)` for this lane's entries.
template <class T, class R, class Action>
__device__ __forceinline__ void for_entries_of(const Fragment<R>& x, Action action) {
#pragma unroll
  for (int e = 0; e < 2; ++e) {
    action(x.row(), x.first_column() + e, from_parts<T>(x.at[e], x.at[2 + e]));
    if constexpr (!is_complex<T>) action(x.row() + 8, x.first_column() + e, static_cast<T>(x.at[2 + e]));
  }
}

// The classes below each sum products a b of a fragment and a real 8 x 8 matrix. Of b, a lane gives rows
// `Fragment::first_column()` and the next, in column `Fragment::row()`. Products come two at a time.

/// Compute capability 9.0 has one instruction for a product, and 8.0 takes four.
template <int capability>
struct Fp64Sum {
  using Left = Fragment<double>;

  Fragment<double> sum{};

  __device__ static Left left(const Fragment<double>& a) { return a; }
  __device__ Fragment<double> total() const { return sum; }

  __device__ void add(const Left& a, double2 b, const Left& next_a, double2 next_b) {
    add_product(sum, a, b);
    add_product(sum, next_a, next_b);
  }

  __device__ static void add_product(Fragment<double>& sum, const Left& a, double2 b) {
    if constexpr (capability >= 90) {
#if __CUDA_ARCH__ >= 900
      asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+d"(sum.at[0]), "+d"(sum.at[1]), "+d"(sum.at[2]), "+d"(sum.at[3])
          : "d"(a.at[0]), "d"(a.at[2]), "d"(a.at[1]), "d"(a.at[3]), "d"(b.x), "d"(b.y));
#endif
    } else {
#if __CUDA_ARCH__ >= 800
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sum.at[k / 2 * 2]), "+d"(sum.at[k / 2 * 2 + 1])
            : "d"(a.at[k]), "d"(k % 2 == 0 ? b.x : b.y));
      }
#endif
    }
  }
};

/// An 8 x 8 right factor, in the order in which the lanes load it.
template <bool complex>
struct RightFactor {
  double2 parts[complex ? 2 : 1][warp_size];

  /// For a whole warp, from `entry(i, j)`.
  template <class Entry>
  __device__ void set(Entry entry) {
    const auto first = entry(Fragment<double>::first_column(), Fragment<double>::row());
    const auto second = entry(Fragment<double>::first_column() + 1, Fragment<double>::row());
    parts[0][lane_id()] = {real_part(first), real_part(second)};
    if constexpr (complex) parts[1][lane_id()] = {imag_part(first), imag_part(second)};
  }
};

struct Tf32Sum {
  using Left = SplitLeft<Tf32Split>;

  Fragment<float> large{};
  /// The products with a low part, whose truncation does no harm.
  Fragment<float> small{};

  __device__ static Left left(const Fragment<float>& a) { return Left::of(a.at, a.at + 2); }
  __device__ Fragment<float> total() const {
    Fragment<float> sum;
#pragma unroll
    for (int k = 0; k < 4; ++k) sum.at[k] = large.at[k] + small.at[k] * (1 / Tf32Split::low_scale);
    return sum;
  }

  __device__ void add(const Left& a, float2 b, const Left& next_a, float2 next_b) {
    Fragment<float> truncated{};
    add_product(truncated, a, b);
    add_product(truncated, next_a, next_b);
    large = large + truncated;
  }

 private:
  __device__ void add_product(Fragment<float>& truncated, const Left& a, float2 b) {
    const SplitWord first = Tf32Split::of(b.x);
    const SplitWord second = Tf32Split::of(b.y);
    Tf32Split::multiply(small.at, a.low, first.high, second.high);
    Tf32Split::multiply(truncated.at, a.high, first.high, second.high);
    Tf32Split::multiply(small.at, a.high, first.low, second.low);
  }
};

/// One of those sums for a b of type T.
template <class T, class Sum>
struct ProductSum {
  using Left = Sum::Left;

  /// With the real parts of b, and with its imaginary ones.
  Sum parts[is_complex<T> ? 2 : 1];

  __device__ void add(const Left& a, const T (&b)[2], const Left& next_a, const T (&next_b)[2]) {
    parts[0].add(a, {real_part(b[0]), real_part(b[1])}, next_a, {real_part(next_b[0]), real_part(next_b[1])});
    if constexpr (is_complex<T>)
      parts[1].add(a, {b[0].imag(), b[1].imag()}, next_a, {next_b[0].imag(), next_b[1].imag()});
  }

  __device__ Fragment<Real<T>> total() const {
    if constexpr (is_complex<T>) {
      return parts[0].total() + parts[1].total().times_i();
    } else {
      return parts[0].total();
    }
  }
};

}  // namespace eigentile::kernels
