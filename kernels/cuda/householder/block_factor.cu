// T from V^H V. Its rows are independent, so a block takes each: one warp substitutes through 32 entries, and
// then all add those to the sums of the later ones. Bound by the latency of the substitution.
#include "kernels/cuda/warp.cuh"
#include "kernels/householder/householder.hpp"

namespace eigentile::kernels {
namespace {

constexpr int threads = 256;

/// `far_rows` is empty if shared memory holds a row.
template <class T>
__global__ __launch_bounds__(threads) void block_factor_kernel(MemberOffsets offsets, Tile<const T> taus,
                                                               Tile<const T> gram, Tile<T> t,
                                                               Tile<T> far_rows) {
  offsets.apply(taus, gram, t, far_rows);
  const int width = static_cast<int>(t.cols);
  const int i = blockIdx.x;
  // An entry is the sum of t(i, k) gram(k, j) over the finished k, until it is finished itself.
  T* const row = far_rows.empty() ? dynamic_shared<T>() : &far_rows(0, i);
  for (int j = threadIdx.x; j < width; j += threads) row[j] = T{};
  __syncthreads();

  for (int first = i / warp_size * warp_size; first < width; first += warp_size) {
    // From the lower triangle, where the lanes' entries are adjacent.
    const auto fetch = [&](int j, T(&products)[warp_size]) {
#pragma unroll
      for (int k = 0; k < warp_size; ++k) products[k] = first + k < j && j < width ? gram(j, first + k) : T{};
    };
    T products[warp_size];
    const int own = first + threadIdx.x;
    fetch(own, products);
    if (warp_id() == 0) {
      const T tau = own < width ? taus(own % taus.rows, own) : T{};
      T sum = own == i ? T(-1) : (own < width ? row[own] : T{});
#pragma unroll
      for (int k = 0; k < warp_size; ++k) sum += from_lane(-tau * sum, k) * conjugate(products[k]);
      if (own < width) row[own] = -tau * sum;
    }
    __syncthreads();
    for (int j = warp_id() == 0 ? own + threads : own; j < width; j += threads) {
      if (j != own) fetch(j, products);
      T sum = row[j];
#pragma unroll
      for (int k = 0; k < warp_size; ++k) sum += row[first + k] * conjugate(products[k]);
      row[j] = sum;
    }
    __syncthreads();
  }
  for (int j = threadIdx.x; j < width; j += threads) t(i, j) = row[j];
}

}  // namespace

template <class T>
void solve_for_block_factor(const CudaContext& context, ConstTile<T> taus, Tile<T> gram, Tile<T> t) {
  const Index row_bytes = t.cols * sizeof(T);
  const bool fits = row_bytes <= context.limits().shared_memory;
  launch(context, block_factor_kernel<Native<T>>, {t.rows, threads, fits ? row_bytes : std::size_t{0}},
         native(taus), native(gram), native(t),
         native(fits ? Tile<T>{} : context.scratch<T>(t.cols, t.rows)));
}

#define INSTANTIATE(T) \
  template void solve_for_block_factor<T>(const CudaContext&, ConstTile<T>, Tile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
