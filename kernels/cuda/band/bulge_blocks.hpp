// apply_bulge_reflectors on tensor cores. False, with nothing queued, if those do not suit the GPU or z.
#pragma once

#include <eigentile/context.hpp>

namespace eigentile::kernels {

template <class T>
bool try_fp64_bulge_blocks(const CudaContext& context, ConstTile<T> reflectors, Tile<T> z);
template <class T>
bool try_fp32_bulge_blocks(const CudaContext& context, ConstTile<T> reflectors, Tile<T> z);

}  // namespace eigentile::kernels
