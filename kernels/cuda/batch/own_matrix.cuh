// Tiny matrices that belong to one thread. They lie in shared memory, where subscripts need not be constants,
// and those of a warp's lanes are interleaved.
#pragma once

#include "kernels/batch/line.hpp"
#include "kernels/cuda/batch/team.cuh"

namespace eigentile::kernels::batch {

/// From one entry to the next. Both the lanes' entries and a lane's own then fall into different banks.
inline constexpr int own_stride = warp_size + 1;

/// Replaces x by its reflector's vector, with the leading one written out.
template <class T>
__device__ __forceinline__ Reflector<T> reflect_own(Line<T> x) {
  const auto squares_times = [&](Real<T> factor) {
    Real<T> sum = 0;
    for (int i = 1; i < x.size; ++i) sum += squared_magnitude(x[i] * factor);
    return sum;
  };
  const Reflector<T> h = make_reflector(x[0], squares_times(1), squares_times);
  x[0] = 1;
  for (int i = 1; i < x.size; ++i) x[i] *= h.scale;
  return h;
}

template <class T>
struct OwnMatrix {
  T* data = nullptr;
  int rows = 0;
  int cols = 0;
  int down = 0;
  int across = 0;

  __device__ T& operator()(int i, int j) const { return data[i * down + j * across]; }
  __device__ Line<T> column(int j) const { return {&(*this)(0, j), rows, down}; }
  __device__ OwnMatrix corner(int i, int j) const {
    return {&(*this)(i, j), rows - i, cols - j, down, across};
  }
  __device__ OwnMatrix transposed() const { return {data, cols, rows, across, down}; }

  /// As batch::load. A member that is not finite becomes zero.
  __device__ __forceinline__ Loaded load(const View<const T>& source, bool hermitian) const {
    Real<T> largest = 0;
    for_entries([&](int i, int j) {
      (*this)(i, j) = entry_of(source, {hermitian ? Part::Kind::hermitian : Part::Kind::all}, i, j);
      largest = std::fmax(largest, size_of((*this)(i, j)));
    });
    const Loaded loaded = Loaded::to_safe_range(largest, rows, cols);
    const auto scaled = scaling_by<T>(-loaded.exponent);
    for_entries([&](int i, int j) { (*this)(i, j) = loaded.finite ? scaled((*this)(i, j)) : T{}; });
    return loaded;
  }

  /// For a whole warp, whose lanes have consecutive members of `count`. Stores as much as `targets` has.
  __device__ __forceinline__ void store_together(Packed<T> targets, Index count) const {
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
      targets.data[first * size + e] = (&(*this)(e - lane * size - j * height, j))[lane - lane_id()];
    }
  }

  __device__ __forceinline__ void set_identity() const {
    for_entries([&](int i, int j) { (*this)(i, j) = T(i == j ? 1 : 0); });
  }

  __device__ __forceinline__ void conjugate_entries() const {
    if constexpr (is_complex<T>) for_entries([&](int i, int j) { (*this)(i, j) = conjugate((*this)(i, j)); });
  }

  /// Multiplies by I - tau v v^H from the left.
  __device__ __forceinline__ void reflect(Line<T> v, T tau) const {
    for (int j = 0; j < cols; ++j) {
      T product{};
      for (int i = 0; i < rows; ++i) product += conjugate(v[i]) * (*this)(i, j);
      product *= tau;
      for (int i = 0; i < rows; ++i) (*this)(i, j) -= v[i] * product;
    }
  }

  __device__ __forceinline__ void swap_columns(int j, int k) const {
    for (int i = 0; i < rows && cols > 0; ++i) cuda::std::swap((*this)(i, j), (*this)(i, k));
  }

  __device__ __forceinline__ void scale_column(int j, T factor) const {
    for (int i = 0; i < rows; ++i) (*this)(i, j) *= factor;
  }

  /// Gives a column its sign convention, and returns the factor.
  __device__ __forceinline__ T normalize_phase(int j) const {
    int pivot = 0;
    for (int i = 1; i < rows; ++i)
      pivot = squared_magnitude((*this)(i, j)) > squared_magnitude((*this)(pivot, j)) ? i : pivot;
    const T factor = inverse_phase((*this)(pivot, j));
    scale_column(j, factor);
    (*this)(pivot, j) = real_part((*this)(pivot, j));
    return factor;
  }

 private:
  template <class Action>
  __device__ __forceinline__ void for_entries(Action action) const {
    for (int j = 0; j < cols; ++j) {
      for (int i = 0; i < rows; ++i) action(i, j);
    }
  }
};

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
