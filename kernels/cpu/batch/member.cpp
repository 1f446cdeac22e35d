#include "kernels/cpu/batch/member.hpp"

#include <algorithm>

#include "kernels/cpu/elementwise/largest.hpp"
#include "kernels/safe_range.hpp"

namespace eigentile::kernels::batch {
namespace {

template <class T>
void rescale_part(Tile<T> a, int exponent, bool lower) {
  for (Index j = 0; exponent != 0 && j < a.cols; ++j) {
    for (Index i = lower ? j : 0; i < a.rows; ++i) a(i, j) = times_power_of_two(a(i, j), exponent);
  }
}

}  // namespace

template <class T>
std::optional<int> load(View<const T> source, Tile<T> target, bool hermitian) {
  using R = Real<T>;
  double largest = 0;
  for (Index j = 0; j < source.cols; ++j) {
    const Index top = hermitian ? j : 0;
    const Index count = source.rows - top;
    T* column = &target(top, j);
    if (source.row_stride == 1) {
      std::copy_n(&source(top, j), count, column);
    } else {
      for (Index i = 0; i < count; ++i) column[i] = source(top + i, j);
    }
    if (is_complex<T> && source.conjugated) std::transform(column, column + count, column, conjugate<T>);
    if (hermitian) column[0] = real_part(column[0]);
    largest = std::max(largest, largest_part_of(column, count));
  }
  if (!std::isfinite(largest)) return std::nullopt;
  const int exponent = excess_exponent(largest, highest_safe_exponent<T>(source.rows, source.cols));
  // Raising a member by a little is not worth a pass.
  if (exponent <= 0 && exponent > std::numeric_limits<R>::min_exponent / 8) return 0;
  rescale_part(target, -exponent, hermitian);
  return exponent;
}

template <class T>
void rescale(Tile<T> a, int exponent) {
  rescale_part(a, exponent, false);
}

#define INSTANTIATE(T)                                               \
  template std::optional<int> load<T>(View<const T>, Tile<T>, bool); \
  template void rescale<T>(Tile<T>, int);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
