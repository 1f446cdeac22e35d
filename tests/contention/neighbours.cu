#include <cuda_runtime.h>
#include <mma.h>

#include <array>
#include <random>

#include "tests/contention/neighbours.hpp"

namespace eigentile::test {
namespace {

constexpr int threads = 128;
/// More than L2 holds.
constexpr unsigned buffer_words = 1U << 25;

/// All lanes of a warp hit one bank, so the multiprocessor's other loads queue behind these.
__global__ void shared_memory_kernel(unsigned* buffer, int steps) {
  constexpr int banks = 32;
  __shared__ unsigned words[banks][banks];
  volatile unsigned* own = &words[threadIdx.x % banks][threadIdx.x / banks];
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int k = 0; k < banks; k += threads / banks) own[k] = step;
  }
  buffer[blockIdx.x * threads + threadIdx.x] = own[0];
}

/// Scattered updates, which delay and evict everyone's lines in L1 and L2.
__global__ void global_memory_kernel(unsigned* buffer, int steps) {
  unsigned place = blockIdx.x * threads + threadIdx.x;
  for (int step = 0; step < steps; ++step) {
    place = place * 1664525 + 1013904223;
    buffer[place / 128 % buffer_words] += step;
  }
}

__global__ void tensor_core_kernel(unsigned* buffer, int steps) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(a, __float2half(1.0F / static_cast<float>(steps)));
  fill_fragment(b, __float2half(1));
  fill_fragment(sum, 0);
  for (int step = 0; step < 100 * steps; ++step) mma_sync(sum, a, b, sum);
  buffer[blockIdx.x * threads + threadIdx.x] = __float_as_uint(sum.x[0]);
}

constexpr std::array kernels{shared_memory_kernel, global_memory_kernel, tensor_core_kernel};

bool keep_busy(const std::stop_token& stop, std::atomic<long>& launches) {
  constexpr int launches_in_a_burst = 16;
  int multiprocessors = 0;
  unsigned* buffer = nullptr;
  std::array<cudaStream_t, kernels.size()> streams{};
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaMalloc(&buffer, buffer_words * sizeof(unsigned));
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  // Blocks share a multiprocessor only while it need not change how much of its L1 is shared memory.
  for (const auto kernel : kernels)
    cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                         cudaSharedmemCarveoutMaxShared);

  std::minstd_rand random;
  while (!stop.stop_requested() && cudaPeekAtLastError() == cudaSuccess) {
    const unsigned mixture = 1 + random() % ((1U << kernels.size()) - 1);
    const int blocks = multiprocessors * static_cast<int>(1 + random() % 4);
    for (int turn = 0; turn < launches_in_a_burst; ++turn) {
      for (std::size_t k = 0; k < kernels.size(); ++k) {
        if ((mixture >> k & 1) == 0) continue;
        kernels[k]<<<blocks, threads, 0, streams[k]>>>(buffer, static_cast<int>(4 + random() % 28));
        ++launches;
      }
    }
    for (cudaStream_t stream : streams) cudaStreamSynchronize(stream);
  }

  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  cudaFree(buffer);
  return cudaGetLastError() == cudaSuccess;
}

}  // namespace

Neighbours::Neighbours()
    : thread_([this](const std::stop_token& stop) {
        if (!keep_busy(stop, launches_)) launches_ = -1;
      }) {
  while (launches_ == 0) std::this_thread::yield();
}

}  // namespace eigentile::test
