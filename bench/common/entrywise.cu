// One pass over a matrix. Both kernels take milliseconds at any size, and neither is ever timed.
#include <algorithm>

#include "bench/rivals/cuda/calls.hpp"
#include "bench/rivals/cuda/gpu.hpp"

namespace eigentile::bench::gpu {
namespace {

constexpr int block_size = 256;
constexpr Index most_blocks = 1 << 16;

/// The grid strides over the entries in memory order.
template <class EntryAt>
__global__ void fill_kernel(Entries target, EntryAt entry) {
  const Index stride = Index{gridDim.x} * block_size;
  for (Index at = Index{blockIdx.x} * block_size + threadIdx.x; at < target.rows * target.cols;
       at += stride) {
    const Index i = at % target.rows;
    const Index j = at / target.rows;
    target.store(i, j, entry(i, j));
  }
}

template <class EntryAt>
void launch_fill(const Entries& target, const EntryAt& entry) {
  const Index blocks = std::clamp<Index>(target.rows * target.cols / block_size, 1, most_blocks);
  fill_kernel<<<static_cast<unsigned>(blocks), block_size>>>(target, entry);
}

/// A block for each column.
__global__ void column_norms_kernel(Entries a, double* norms) {
  __shared__ double sums[block_size];
  double sum = 0;
  for (Index i = threadIdx.x; i < a.rows; i += block_size) sum += a.load(i, blockIdx.x).magnitude();
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int thread = 1; thread < block_size; ++thread) sum += sums[thread];
  norms[blockIdx.x] = sum;
}

template <class Launch>
void run_kernel(const char* name, const Launch& launch) {
  cudaGetLastError();  // one that an earlier row left is not this launch's
  launch();
  check(cudaGetLastError(), name);
  wait_for(name);
}

}  // namespace

void fill(const Entries& target, const Formula& formula) {
  run_kernel("fill", [&] { std::visit([&](const auto& entry) { launch_fill(target, entry); }, formula); });
}

Matrix<double> column_norms(const Entries& a) {
  Matrix<double> norms(a.cols, 1, a.device);
  run_kernel("column norms",
             [&] { column_norms_kernel<<<static_cast<unsigned>(a.cols), block_size>>>(a, norms.data()); });
  return norms;
}

}  // namespace eigentile::bench::gpu
