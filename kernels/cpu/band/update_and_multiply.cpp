#include "kernels/band/update_and_multiply.hpp"

#include "kernels/band/band.hpp"
#include "kernels/product/fast_gemm.hpp"

namespace eigentile::kernels {

template <class T>
void update_and_multiply(const CpuContext& context, Trailing<T> x, ConstTile<T> v, bool accumulate,
                         Tile<T> y) {
  make_update(context, x);
  fast_gemm(context, Entries::any, x.op, Op::none, 1, x.c, v, accumulate ? 1 : 0, y);
}

template <class T>
void update_and_reflect(const CpuContext& context, Trailing<T> x, ConstTile<T> v, ConstTile<T> t, Tile<T> y) {
  const Tile<T> product = context.scratch<T>(y.rows, y.cols);
  update_and_multiply(context, x, v, false, product);
  blas::gemm(context, Op::none, Op::none, 1, product, t, 0, y);
  const Index width = std::min(band_width, v.rows);
  const Tile<T> panel = x.op == Op::none ? x.c.block(0, 0, y.rows, width) : x.c.block(0, 0, width, y.rows);
  make_update(context, Trailing<T>{x.op, panel, y, v.block(0, 0, width, v.cols)});
}

#define INSTANTIATE(T)                                                                               \
  template void update_and_multiply<T>(const CpuContext&, Trailing<T>, ConstTile<T>, bool, Tile<T>); \
  template void update_and_reflect<T>(const CpuContext&, Trailing<T>, ConstTile<T>, ConstTile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
