#include "kernels/cpu/elementwise/largest.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/cpu/lanes.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels {
namespace {

/// Magnitudes are ordered as their bits are, with Inf and NaN on top.
template <class R>
EIGENTILE_VECTORIZE R largest_magnitude(const R* numbers, Index count) {
  using Bits = std::conditional_t<sizeof(R) == 4, std::int32_t, std::int64_t>;
  Bits largest = 0;
  for (Index i = 0; i < count; ++i)
    largest = std::max<Bits>(largest, std::bit_cast<Bits>(numbers[i]) & std::numeric_limits<Bits>::max());
  return std::bit_cast<R>(largest);
}

}  // namespace

template <class T>
double largest_part_of(const T* entries, Index count) {
  return largest_part(largest_magnitude(as_parts(entries), parts<T> * count));
}

#define INSTANTIATE(T) template double largest_part_of<T>(const T*, Index);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
