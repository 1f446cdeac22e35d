#include "kernels/cuda/launch.cuh"
#include "kernels/elementwise/combine.hpp"

namespace eigentile::kernels {

template <class T>
void combine(const CudaContext& context, T alpha, View<const T> a, T beta, Tile<T> b) {
  for_each_entry(context, b.rows, b.cols,
                 CombineEntry<Native<T>>{native_scalar(alpha), native(a), native_scalar(beta), native(b)});
}

#define INSTANTIATE(T) template void combine<T>(const CudaContext&, T, View<const T>, T, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
