// A block takes a column. Bound by memory.
#include "kernels/cuda/warp.cuh"
#include "kernels/elementwise/columns.hpp"

namespace eigentile::kernels {
namespace {

constexpr int warps = 8;
constexpr int threads = warps * warp_size;

template <class T>
__global__ void gather_kernel(MemberOffsets offsets, Tile<const Real<T>> source, Tile<const Index> order,
                              Tile<T> target) {
  offsets.apply(source, order, target);
  const Index column = order.empty() ? blockIdx.x : order[blockIdx.x];
  for (Index i = threadIdx.x; i < target.rows; i += threads) {
    target(i, blockIdx.x) = i < source.rows ? T(source(i, column)) : T{};
  }
}

template <class R>
struct Pivot {
  R magnitude;
  Index row;

  __device__ void consider(Pivot other) {
    if (other.magnitude > magnitude || (other.magnitude == magnitude && other.row < row)) *this = other;
  }
};

template <class T>
__global__ void normalize_kernel(MemberOffsets offsets, Tile<T> vectors, Tile<T> partner) {
  offsets.apply(vectors, partner);
  __shared__ Pivot<Real<T>> best_of_warp[warps];
  T* column = &vectors(0, blockIdx.x);
  Pivot<Real<T>> best{-1, 0};
  for (Index i = threadIdx.x; i < vectors.rows; i += threads)
    best.consider({squared_magnitude(column[i]), i});
  for (int mask = warp_size / 2; mask > 0; mask /= 2) {
    best.consider({from_partner(best.magnitude, mask), from_partner(best.row, mask)});
  }
  if (lane_id() == 0) best_of_warp[warp_id()] = best;
  __syncthreads();
  for (const auto& other : best_of_warp) best.consider(other);
  const T phase = inverse_phase(column[best.row]);
  __syncthreads();
  for (Index i = threadIdx.x; i < vectors.rows; i += threads) {
    const T turned = column[i] * phase;
    column[i] = i == best.row ? T(real_part(turned)) : turned;
  }
  for (Index i = threadIdx.x; i < partner.rows; i += threads) partner(i, blockIdx.x) *= phase;
}

}  // namespace

template <class T>
void gather_columns(const CudaContext& context, ConstTile<Real<T>> source, ConstTile<Index> order,
                    Tile<T> target) {
  launch(context, gather_kernel<Native<T>>, {target.cols, threads}, source, order, native(target));
}

template <class T>
void normalize_phases(const CudaContext& context, Tile<T> vectors, Tile<T> partner) {
  launch(context, normalize_kernel<Native<T>>, {vectors.cols, threads}, native(vectors), native(partner));
}

#define INSTANTIATE(T)                                                                                \
  template void gather_columns<T>(const CudaContext&, ConstTile<Real<T>>, ConstTile<Index>, Tile<T>); \
  template void normalize_phases<T>(const CudaContext&, Tile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
