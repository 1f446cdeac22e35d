// The products of the columns of two tall panels, which GEMM would leave to a few multiprocessors.
#pragma once

#include <eigentile/context.hpp>

#include "kernels/cuda/product/terms.hpp"

namespace eigentile::kernels {

/// Whether `multiply_tall` suits a result of rows x cols.
bool is_tall_product(Index depth, Index rows, Index cols, GpuLimits limits);

/// c = a^H b, with sums in a fixed order.
template <class T>
void multiply_tall(const CudaContext& context, ConstTile<T> a, ConstTile<T> b, Tile<T> c);

/// a^H b in scratch memory, as so few terms that each block of the next kernel can add them up for itself.
template <class T>
Terms<T> few_terms_of_product(const CudaContext& context, ConstTile<T> a, ConstTile<T> b);

}  // namespace eigentile::kernels
