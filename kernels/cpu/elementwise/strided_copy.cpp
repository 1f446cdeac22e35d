#include "kernels/elementwise/strided_copy.hpp"

#include <algorithm>
#include <cstring>

namespace eigentile::kernels {
namespace {

template <Index size>
void copy_matrix(const std::byte* source, std::byte* target, CopyAxis rows, CopyAxis cols) {
  const auto copy_from = [&](Index i, Index j, Index count) {
    std::memcpy(target + (i * rows.target + j * cols.target) * size,
                source + (i * rows.source + j * cols.source) * size, static_cast<std::size_t>(count * size));
  };
  if (rows.source == 1 && rows.target == 1) {
    for (Index j = 0; j < cols.extent; ++j) copy_from(0, j, rows.extent);
    return;
  }
  // In strips, so that the side which is walked across its lines stays in the cache.
  constexpr Index strip = 32;
  for (Index row = 0; row < rows.extent; row += strip) {
    for (Index j = 0; j < cols.extent; ++j) {
      for (Index i = row; i < std::min(row + strip, rows.extent); ++i) copy_from(i, j, 1);
    }
  }
}

template <Index size>
void copy_array(const std::byte* source, std::byte* target, std::span<const CopyAxis> axes) {
  if (axes.size() <= 2) {
    return copy_matrix<size>(source, target, axes.empty() ? CopyAxis{} : axes[0],
                             axes.size() < 2 ? CopyAxis{} : axes[1]);
  }
  const CopyAxis slowest = axes.back();
  for (Index k = 0; k < slowest.extent; ++k) {
    copy_array<size>(source + k * slowest.source * size, target + k * slowest.target * size,
                     axes.first(axes.size() - 1));
  }
}

}  // namespace

void copy_strided(const StridedCopy& copy) {
  if (copy.entries() == 0) return;
  const auto copy_all =
      copy.element_size == 4 ? copy_array<4> : (copy.element_size == 8 ? copy_array<8> : copy_array<16>);
  copy_all(static_cast<const std::byte*>(copy.source), static_cast<std::byte*>(copy.target), copy.axes);
}

}  // namespace eigentile::kernels
