// W = Y T - V M with M = T^H (V^H Y) T / 2. After one kernel for V^H Y, every block forms M for itself and
// then takes its share of the rows. Bound by latency.
#include "kernels/band/band_update.hpp"
#include "kernels/cuda/householder/patch.cuh"

namespace eigentile::kernels {
namespace {

static_assert(band_width == patch_side);

template <class T>
struct Shared {
  Patch<T> t;
  Patch<T> middle;
  PaddedPatch<T> left;
};

template <class T>
__global__ __launch_bounds__(patch_threads, sizeof(T) > 8 ? 1 : 2) void two_sided_kernel(
    MemberOffsets offsets, Tile<const T> v, Tile<const T> t, Tile<const T> y, Terms<const T> inner,
    Tile<T> factors) {
  offsets.apply(v, t, y, inner, factors);
  auto& shared = *dynamic_shared<Shared<T>>();
  const Share<T> of_t = Share<T>::of(t);
  Share<T>::of(inner, 0).put(shared.left);
  of_t.put(shared.t);
  of_t.put(shared.middle);
  __syncthreads();
  multiply_in_place<T>(1, Op::none, shared.left, shared.middle);
  __syncthreads();
  of_t.put(shared.left);
  __syncthreads();
  multiply_in_place<T>(-0.5, Op::adjoint, shared.left, shared.middle);

  const auto third = [&](Index k) { return factors.block(0, k * v.cols, v.rows, v.cols); };
  for (Index first = blockIdx.x * patch_side; first < v.rows; first += gridDim.x * patch_side) {
    const Share<T> of_v = Share<T>::of(v, first);
    Share<T> w;
    w.add_product(y, first, shared.t);
    w.add_product(v, first, shared.middle);
    of_v.store(third(0), first);
    w.store(third(1), first);
    of_v.store(third(2), first);
  }
}

}  // namespace

template <class T>
void form_two_sided_factors(const CudaContext& context, ConstTile<T> v, ConstTile<T> t, ConstTile<T> y,
                            Tile<T> factors) {
  const Index blocks = std::min<Index>(ceil_div(v.rows, patch_side), context.limits().multiprocessors);
  launch(context, two_sided_kernel<Native<T>>, {blocks, patch_threads, sizeof(Shared<Native<T>>)}, native(v),
         native(t), native(y), native(few_terms_of_product<T>(context, v, y)), native(factors));
}

template <class T>
void store_band(const CudaContext& context, View<const T> diagonal, ConstTile<T> below, Tile<T> storage) {
  for_each_entry(context, storage.rows, storage.cols,
                 StoreBandEntry<Native<T>>{native(diagonal), native(below), native(storage)});
}

#define INSTANTIATE(T)                                                                                  \
  template void form_two_sided_factors<T>(const CudaContext&, ConstTile<T>, ConstTile<T>, ConstTile<T>, \
                                          Tile<T>);                                                     \
  template void store_band<T>(const CudaContext&, View<const T>, ConstTile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
