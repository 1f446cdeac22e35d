// The reduction's reflectors in blocks I - V T V^H, with each product one GEMM for all members. Bound by
// those. GPUs with tensor cores take tensor_transform_back.cu instead.
#include "kernels/cuda/batch/eigh_stages.cuh"
#include "kernels/cuda/batch/gemm.hpp"
#include "kernels/cuda/batch/strips.cuh"

namespace eigentile::kernels::batch {
namespace {

/// A warp writes out each reflector from the `first` on. They begin a row early, which keeps GEMM aligned.
template <class T>
__global__ void unpack_kernel(Reflectors<T> reflectors, Index count, int first, Tile<T> v, Index stride) {
  const Index column = global_thread() / warp_size;
  if (column >= count * v.cols) return;
  const Index k = column / v.cols;
  const int j = static_cast<int>(column % v.cols);
  v.data += k * stride;
  const Strips<T> strips(reflectors.taus.rows);
  for (int i = lane_id(); i < v.rows; i += warp_size)
    v(i, j) = i > j ? reflectors.strips[k][strips.offset(first + i, first + j)] : T{};
}

/// Turns V^H V into -T. A block for each member, and a thread for each row.
template <class T>
__global__ void block_factor_kernel(Packed<T> taus, int first, Tile<T> factor, Index stride) {
  constexpr int width = reflectors_at_once<T>;
  // Line j has column j of V^H V before the diagonal, and row j of -T from there on.
  auto& lines = shared_instance<T[width][width + 1]>();
  factor.data += blockIdx.x * stride;
  const int size = static_cast<int>(factor.rows);
  const int i = threadIdx.x;
  if (i < size) lines[i][i] = -taus[blockIdx.x][first + i];
#pragma unroll 8
  for (int j = i + 1; j < size; ++j) lines[j][i] = factor(i, j);
  __syncthreads();
  for (int j = 0; j < size && i < size; ++j) {
    T sum{};
#pragma unroll 4
    for (int k = 0; k < j; ++k) sum += k >= i ? lines[i][k] * lines[j][k] : T{};
    if (j > i) lines[i][j] = sum * lines[j][j];
    factor(i, j) = j >= i ? lines[i][j] : T{};
  }
}

/// A warp for each vector.
template <class T>
__global__ void normalize_kernel(Tile<T> vectors) {
  const Index j = global_thread() / warp_size;
  if (j >= vectors.cols) return;
  T* vector = &vectors(0, j);
  const int n = static_cast<int>(vectors.rows);
  const Phase<T> phase = find_phase(vector, n);
  __syncwarp();
  for (int i = lane_id(); i < n; i += warp_size) vector[i] = phase.turned(vector, i);
}

template <class T>
void multiply_by_gemm(const CudaContext& context, const Reflectors<T>& reflectors, Index count,
                      Packed<T> vectors, T* work) {
  using N = Native<T>;
  constexpr Index width = reflectors_at_once<T>;
  const Index n = vectors.rows;
  const Index stride = transform_back_work<T>(n);
  const Index z_stride = n * vectors.cols;
  for (Index first = (ceil_div(n - 1, width) - 1) * width; first >= 0; first -= width) {
    const Index size = std::min(width, n - 1 - first);
    const Tile<T> v{work, n - first, size, n};
    const Tile<T> product{work + width * n, size, vectors.cols, width};
    const Tile<T> update{work + 2 * width * n, size, vectors.cols, width};
    const Tile<T> factor{work + 3 * width * n, size, size, width};
    const Tile<T> z = vectors[0].block(first, 0, n - first, vectors.cols);

    launch(context, unpack_kernel<N>, one_per_item(count * size, warp_size), as_native(reflectors), count,
           static_cast<int>(first), native(v), stride);
    multiply_members(context, {count, stride, stride, stride}, Op::adjoint, v, v, factor);
    launch(context, block_factor_kernel<N>, {count, width}, as_native(reflectors.taus),
           static_cast<int>(first), native(factor), stride);
    multiply_members(context, {count, stride, z_stride, stride}, Op::adjoint, v, z, product);
    multiply_members(context, {count, stride, stride, stride}, Op::none, factor, product, update);
    multiply_members(context, {count, stride, stride, z_stride}, Op::none, v, update, z, true);
  }
}

}  // namespace

template <class T>
void transform_back(const CudaContext& context, const Reflectors<T>& reflectors, Index count,
                    Packed<T> vectors, T* work) {
  if (!try_tensor_transform_back(context, reflectors, count, vectors, work))
    multiply_by_gemm(context, reflectors, count, vectors, work);
  const Index n = vectors.rows;
  launch(context, normalize_kernel<Native<T>>, one_per_item(count * vectors.cols, warp_size),
         native(Tile<T>{vectors.data, n, count * vectors.cols, n}));
}

#define INSTANTIATE(T) \
  template void transform_back<T>(const CudaContext&, const Reflectors<T>&, Index, Packed<T>, T*);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
