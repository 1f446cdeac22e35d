// The products of the columns of two tall panels, which GEMM would leave to a few multiprocessors.
#pragma once

#include <eigentile/context.hpp>

namespace eigentile::kernels {

/// Whether `multiply_tall` suits a result of rows x cols.
bool is_tall_product(Index depth, Index rows, Index cols, GpuLimits limits);

/// c = a^H b, with sums in a fixed order.
template <class T>
void multiply_tall(const CudaContext& context, ConstTile<T> a, ConstTile<T> b, Tile<T> c);

/// Matrices of one shape side by side, which stand for their sum.
template <class T>
struct Terms {
  Tile<T> first;
  Index count = 0;

  constexpr Tile<T> operator[](Index k) const {
    return first.block(0, k * first.cols, first.rows, first.cols);
  }
};

/// a^H b in scratch memory, as so few terms that each block of the next kernel can add them up for itself.
template <class T>
Terms<T> few_terms_of_product(const CudaContext& context, ConstTile<T> a, ConstTile<T> b);

}  // namespace eigentile::kernels
