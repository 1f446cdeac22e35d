// Copies into shared memory that bypass the registers, from compute capability 8.0 on. In code for older GPUs
// they trap.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/exchange.cuh"

namespace eigentile::kernels {

__device__ inline unsigned shared_address(const void* shared) {
  return static_cast<unsigned>(__cvta_generic_to_shared(shared));
}

/// Starts to copy 4, 8 or 16 bytes. Only the first `bytes_read` are read, and the rest become zero.
/// `__pipeline_memcpy_async` would branch on that number.
template <int bytes>
__device__ __forceinline__ void copy_async(void* shared, const void* global, int bytes_read = bytes) {
#if __CUDA_ARCH__ >= 800
  if constexpr (bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(shared)), "l"(global),
                 "r"(bytes_read));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(shared)), "l"(global),
                 "n"(bytes), "r"(bytes_read));
  }
#else
  __trap();
#endif
}

/// Starts to copy one entry, or to write a zero in place of one that does not exist.
template <class T>
__device__ __forceinline__ void copy_entry_async(T& shared, const T* global, bool exists) {
  copy_async<sizeof(T)>(&shared, global, exists ? sizeof(T) : 0);
}

/// For `threads` consecutive threads.
template <int threads, class T>
__device__ __forceinline__ void copy_together_async(T& shared, const T& global) {
  constexpr int units = sizeof(T) / sizeof(uint4);
#pragma unroll 8
  for (int first = 0; first < units; first += threads) {
    const int unit = first + threadIdx.x % threads;
    if (first + threads <= units || unit < units)
      copy_async<16>(reinterpret_cast<uint4*>(&shared) + unit,
                     reinterpret_cast<const uint4*>(&global) + unit);
  }
}

inline constexpr int cache_line_bytes = 128;

/// On any GPU.
__device__ inline void prefetch_into_l2(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

}  // namespace eigentile::kernels
