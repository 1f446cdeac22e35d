// A thread takes one element, and neighbours walk along the first axis. Bound by memory.
#include "kernels/cuda/axis_list.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/elementwise/strided_copy.hpp"

namespace eigentile::kernels {
namespace {

template <class Bits>
__global__ void copy_strided_kernel(const Bits* source, Bits* target, AxisList<CopyAxis> list,
                                    Index entries) {
  Index rest = global_thread();
  if (rest >= entries) return;
  for (int k = 0; k < list.count; ++k) {
    const CopyAxis axis = list.axes[k];
    const Index index = rest % axis.extent;
    source += index * axis.source;
    target += index * axis.target;
    rest /= axis.extent;
  }
  *target = *source;
}

template <class Bits>
void copy_as(const CudaContext& context, const StridedCopy& copy) {
  launch(context, copy_strided_kernel<Bits>, one_per_item(copy.entries()),
         static_cast<const Bits*>(copy.source), static_cast<Bits*>(copy.target),
         AxisList<CopyAxis>(copy.axes), copy.entries());
}

}  // namespace

void copy_strided(const CudaContext& context, const StridedCopy& copy) {
  if (copy.element_size == 4) return copy_as<unsigned>(context, copy);
  if (copy.element_size == 8) return copy_as<uint2>(context, copy);
  copy_as<uint4>(context, copy);
}

}  // namespace eigentile::kernels
