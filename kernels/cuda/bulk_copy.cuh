// Copies into shared memory that one thread hands to the copy engine, from compute capability 9.0 on.
#pragma once

#include "kernels/cuda/exchange.cuh"

namespace eigentile::kernels {

/// Lies in shared memory, and receives one value after another.
template <class T>
struct alignas(16) BulkCopySlot {
  T value;
  std::uint64_t barrier;

#if __CUDA_ARCH__ >= 900
  /// For one thread, before the block's first barrier.
  __device__ void open() {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], 1;\n\tfence.proxy.async.shared::cta;" ::"r"(address(&barrier))
        : "memory");
  }

  /// For one thread, after a barrier at which the block is done with the value before. The barrier orders
  /// only the threads' own accesses: without the proxy fence, the copy engine may overtake their reads.
  __device__ void request(const T* source) {
    asm volatile(
        "fence.proxy.async;\n\t"
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %3;\n\t"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::"r"(
            address(&barrier)),
        "r"(address(&value)), "l"(__cvta_generic_to_global(source)), "n"(sizeof(T))
        : "memory");
  }

  /// Requests count from zero.
  __device__ bool has_received(int request) const {
    unsigned arrived = 0;
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
        : "=r"(arrived)
        : "r"(address(&barrier)), "r"(request & 1)
        : "memory");
    return arrived != 0;
  }

 private:
  __device__ static unsigned address(const void* shared) { return __cvta_generic_to_shared(shared); }
#else
  __device__ void open() { __trap(); }
  __device__ void request(const T*) {}
  __device__ bool has_received(int) const { return true; }
#endif
};

}  // namespace eigentile::kernels
