#include "kernels/cpu/batch/member.hpp"

#include <algorithm>
#include <bit>

#include "kernels/cpu/vectorize.hpp"
#include "kernels/safe_range.hpp"

namespace eigentile::kernels::batch {
namespace {

template <class R>
using Bits = std::conditional_t<sizeof(R) == 4, std::int32_t, std::int64_t>;

/// Magnitudes are ordered as their bits are, with Inf and NaN on top.
template <class R>
EIGENTILE_VECTORIZE Bits<R> largest_bits(const R* parts, Index count, Bits<R> largest) {
  for (Index i = 0; i < count; ++i) {
    largest =
        std::max<Bits<R>>(largest, std::bit_cast<Bits<R>>(parts[i]) & std::numeric_limits<Bits<R>>::max());
  }
  return largest;
}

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
  Bits<R> bits = 0;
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
    bits = largest_bits(reinterpret_cast<const R*>(column), is_complex<T> ? 2 * count : count, bits);
  }
  const R largest = std::bit_cast<R>(bits);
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
