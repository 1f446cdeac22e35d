// Applies up to 32 reflectors from the left in two launches, where cuBLAS would take up to five.
//
// The first leaves V^H C as a few terms. In the second, a block takes some rows of 32 columns of C: it adds
// up its part of those terms, multiplies by T, and updates its rows. Bound by latency.
#include "kernels/cuda/householder/patch.cuh"
#include "kernels/householder/householder.hpp"

namespace eigentile::kernels {
namespace {

template <class T>
__global__ __launch_bounds__(patch_threads,
                             sizeof(T) > 8 ? 1 : 2) void update_kernel(MemberOffsets offsets, Op op,
                                                                       Tile<const T> v, Tile<const T> t,
                                                                       Terms<const T> products, Tile<T> c) {
  offsets.apply(op, v, t, products, c);
  auto& factor = shared_instance<PaddedPatch<T>>();
  auto& weights = shared_instance<Patch<T>>();
  const int patches = static_cast<int>(ceil_div(c.cols, patch_side));
  const Index first_column = blockIdx.x % patches * patch_side;
  c = c.block(0, first_column, c.rows, c.cols - first_column);

  const Share<T> of_t = Share<T>::of(t);
  Share<T>::of(products, first_column).put(weights);
  of_t.put(factor);
  __syncthreads();
  multiply_in_place<T>(-1, op, factor, weights);
  for (Index first = blockIdx.x / patches * patch_side; first < c.rows;
       first += gridDim.x / patches * patch_side) {
    Share<T> update;
    const Share<T> entries = Share<T>::of(c, first);
    update.add_product(v, first, weights);
#pragma unroll
    for (int k = 0; k < Share<T>::width; ++k) update.at[k] += entries.at[k];
    update.store(c, first);
  }
}

}  // namespace

template <class T>
bool try_narrow_reflectors(const CudaContext& context, Op op, ConstTile<T> v, ConstTile<T> t, Tile<T> c) {
  // Beyond this, cuBLAS's faster products make up for its launches.
  constexpr Index most_entries_per_multiprocessor = is_complex<T> ? 2048 : 8192;
  const Index multiprocessors = context.limits().multiprocessors;
  if (v.cols > patch_side || c.rows * c.cols > most_entries_per_multiprocessor * multiprocessors)
    return false;
  const Index patches = ceil_div(c.cols, patch_side);
  const Index blocks_down = std::min(ceil_div(c.rows, patch_side), ceil_div(2 * multiprocessors, patches));
  launch(context, update_kernel<Native<T>>, {blocks_down * patches, patch_threads}, op, native(v), native(t),
         native(few_terms_of_product<T>(context, v, c)), native(c));
  return true;
}

#define INSTANTIATE(T) \
  template bool try_narrow_reflectors<T>(const CudaContext&, Op, ConstTile<T>, ConstTile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
