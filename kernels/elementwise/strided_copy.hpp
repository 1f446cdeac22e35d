// Copies the bits of an array of any rank between any two layouts.
#pragma once

#include <cstddef>
#include <eigentile/batch.hpp>
#include <eigentile/context.hpp>
#include <span>
#include <vector>

namespace eigentile::kernels {

/// The strides count elements.
struct CopyAxis {
  Index extent = 1;
  Index source = 0;
  Index target = 0;
};

/// Source and target do not overlap. On a GPU, both are aligned to the element size.
struct StridedCopy {
  const void* source = nullptr;
  void* target = nullptr;
  /// 4, 8 or 16.
  std::size_t element_size = 0;
  /// The fastest first.
  std::vector<CopyAxis> axes{};

  Index entries() const {
    Index count = 1;
    for (const CopyAxis& axis : axes) count *= axis.extent;
    return count;
  }
};

/// Into a target with no gaps, in which the first axis runs fastest.
inline StridedCopy packing(const void* source, std::span<const Axis> axes, void* target,
                           std::size_t element_size) {
  StridedCopy copy{source, target, element_size};
  copy.axes.reserve(axes.size());
  for (const Axis& axis : axes) copy.axes.push_back({axis.extent, axis.stride, copy.entries()});
  return copy;
}

/// Needs no context, so that a caller can do it with a CPU budget of 0.
void copy_strided(const StridedCopy& copy);
void copy_strided(const CudaContext&, const StridedCopy& copy);

inline void copy_strided(const CpuContext&, const StridedCopy& copy) { copy_strided(copy); }

}  // namespace eigentile::kernels
