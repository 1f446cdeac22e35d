#include "kernels/elementwise/columns.hpp"

#include <algorithm>

#include "kernels/cpu/elementwise/phase.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels {
namespace {

template <class T>
EIGENTILE_VECTORIZE Real<T> largest_square(const T* vector, Index size) {
  Real<T> largest = 0;
#pragma omp simd reduction(max : largest)
  for (Index i = 0; i < size; ++i) {
    const Real<T> square = squared_magnitude(vector[i]);
    largest = square > largest ? square : largest;
  }
  return largest;
}

}  // namespace

template <class T>
void gather_columns(const CpuContext&, ConstTile<Real<T>> source, ConstTile<Index> order, Tile<T> target) {
  for (Index j = 0; j < target.cols; ++j) {
    T* rest = std::copy_n(&source(0, order.empty() ? j : order[j]), source.rows, &target(0, j));
    std::fill_n(rest, target.rows - source.rows, T{});
  }
}

template <class T>
T normalize_phase(T* vector, Index size) {
  // A fused multiply-add may round the two passes differently.
  const Real<T> nearly = 1 - (is_complex<T> ? 2 * std::numeric_limits<Real<T>>::epsilon() : 0);
  const Real<T> threshold = nearly * largest_square(vector, size);
  T& pivot = *std::find_if(vector, vector + size - 1, [=](T x) { return squared_magnitude(x) >= threshold; });
  const T phase = inverse_phase(pivot);
  for (Index i = 0; i < size; ++i) vector[i] *= phase;
  pivot = real_part(pivot);
  return phase;
}

template <class T>
void normalize_phases(const CpuContext&, Tile<T> vectors, Tile<T> partner) {
  for (Index j = 0; j < vectors.cols; ++j) {
    const T phase = normalize_phase(&vectors(0, j), vectors.rows);
    for (Index i = 0; i < partner.rows; ++i) partner(i, j) *= phase;
  }
}

#define INSTANTIATE(T)                                                                               \
  template void gather_columns<T>(const CpuContext&, ConstTile<Real<T>>, ConstTile<Index>, Tile<T>); \
  template T normalize_phase<T>(T*, Index);                                                          \
  template void normalize_phases<T>(const CpuContext&, Tile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
