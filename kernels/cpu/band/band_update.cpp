#include "kernels/band/band_update.hpp"

namespace eigentile::kernels {

template <class T>
void form_two_sided_factors(const CpuContext& context, ConstTile<T> v, ConstTile<T> t, ConstTile<T> y,
                            Tile<T> factors) {
  const Index k = v.cols;
  const Tile<T> w = factors.block(0, k, v.rows, k);
  const Tile<T> inner = context.scratch<T>(k, k);
  const Tile<T> correction = context.scratch<T>(k, k);
  blas::gemm(context, Op::none, Op::none, 1, y, t, 0, w);
  blas::gemm(context, Op::adjoint, Op::none, 1, v, w, 0, inner);
  blas::gemm(context, Op::adjoint, Op::none, 1, t, inner, 0, correction);
  blas::gemm(context, Op::none, Op::none, -0.5, v, correction, 1, w);
  copy(context, v.view(), factors.block(0, 0, v.rows, k));
  copy(context, v.view(), factors.block(0, 2 * k, v.rows, k));
}

template <class T>
void store_band(const CpuContext&, View<const T> diagonal, ConstTile<T> below, Tile<T> storage) {
  const StoreBandEntry<T> store{diagonal, below, storage};
  for (Index j = 0; j < storage.cols; ++j) {
    for (Index row = 0; row < storage.rows; ++row) store(row, j);
  }
}

#define INSTANTIATE(T)                                                                                 \
  template void form_two_sided_factors<T>(const CpuContext&, ConstTile<T>, ConstTile<T>, ConstTile<T>, \
                                          Tile<T>);                                                    \
  template void store_band<T>(const CpuContext&, View<const T>, ConstTile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
