// Tiny matrices that belong to one thread. Where their sizes are constants, all loops unroll.
#pragma once

#include "kernels/batch/line.hpp"
#include "kernels/batch/loaded.hpp"
#include "kernels/elementwise/columns.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::kernels::batch {

/// Replaces x by its reflector's vector, with the leading one written out.
template <class T>
EIGENTILE_ALWAYS_INLINE Reflector<T> reflect_own(Line<T> x) {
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

  EIGENTILE_HOST_DEVICE T& operator()(int i, int j) const { return data[i * down + j * across]; }
  EIGENTILE_HOST_DEVICE Line<T> column(int j) const { return {&(*this)(0, j), rows, down}; }
  EIGENTILE_HOST_DEVICE OwnMatrix corner(int i, int j) const {
    return {&(*this)(i, j), rows - i, cols - j, down, across};
  }
  EIGENTILE_HOST_DEVICE OwnMatrix transposed() const { return {data, cols, rows, across, down}; }

  /// Copies a member and scales it to the safe range. One that is not finite becomes zero.
  EIGENTILE_ALWAYS_INLINE Loaded load(const View<const T>& source, bool hermitian) const {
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

  EIGENTILE_ALWAYS_INLINE void set_identity() const {
    for_entries([&](int i, int j) { (*this)(i, j) = T(i == j ? 1 : 0); });
  }

  EIGENTILE_ALWAYS_INLINE void conjugate_entries() const {
    if constexpr (is_complex<T>) for_entries([&](int i, int j) { (*this)(i, j) = conjugate((*this)(i, j)); });
  }

  /// Multiplies by I - tau v v^H from the left.
  EIGENTILE_ALWAYS_INLINE void reflect(Line<T> v, T tau) const {
    for (int j = 0; j < cols; ++j) {
      T product{};
      for (int i = 0; i < rows; ++i) product += conjugate(v[i]) * (*this)(i, j);
      product *= tau;
      for (int i = 0; i < rows; ++i) (*this)(i, j) -= v[i] * product;
    }
  }

  EIGENTILE_ALWAYS_INLINE void swap_columns(int j, int k) const {
    for (int i = 0; i < rows && cols > 0; ++i) exchange((*this)(i, j), (*this)(i, k));
  }

  EIGENTILE_ALWAYS_INLINE void scale_column(int j, T factor) const {
    for (int i = 0; i < rows; ++i) (*this)(i, j) *= factor;
  }

  /// Gives a column its sign convention, and returns the factor.
  EIGENTILE_ALWAYS_INLINE T normalize_phase(int j) const {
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
  EIGENTILE_ALWAYS_INLINE void for_entries(Action action) const {
    for (int j = 0; j < cols; ++j) {
      for (int i = 0; i < rows; ++i) action(i, j);
    }
  }
};

}  // namespace eigentile::kernels::batch
