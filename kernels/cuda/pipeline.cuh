// Streams operands through shared memory with no barrier of the whole block, so that its warps drift apart
// and one's arithmetic hides another's waits. From compute capability 8.0 on.
#pragma once

#include <cuda_awbarrier_primitives.h>

#include "kernels/cuda/async_copy.cuh"
#include "kernels/cuda/warp.cuh"

#if __CUDA_ARCH__ >= 800
#define EIGENTILE_ASM_80(...) asm volatile(__VA_ARGS__)
#else
#define EIGENTILE_ASM_80(...) __trap()
#endif

#if __CUDA_ARCH__ >= 900
#define EIGENTILE_POLL "try_wait"
#else
#define EIGENTILE_POLL "test_wait"
#endif

namespace eigentile::kernels {

/// As `warp_id`, but the compiler knows that the lanes agree.
__device__ inline int uniform_warp_id() { return from_lane(warp_id(), 0); }

/// Lies in shared memory. A phase ends once its arrivals and the bytes that it expects have come.
/// What is in PTX here has a wrapper only in `cuda::ptx`, which CUDA 12.0 lacks.
class PhaseBarrier {
 public:
  /// For one thread, before a barrier of the block.
  __device__ void open(int arrivals) { __mbarrier_init(&state_, arrivals); }

  /// Each thread for its own accesses. One lane could stand for its warp, but racecheck cannot follow that.
  __device__ void arrive() { __mbarrier_arrive(&state_); }

  /// Arrives once this thread's `copy_async` calls so far have ended.
  __device__ void arrive_after_copies() {
    EIGENTILE_ASM_80(
        "cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(this)) : "memory");
  }

  /// Arrives, and makes the phase last until the copy engine of compute capability 9.0 has made this copy.
  /// Barriers order only the threads' own accesses: without the proxy fence, the engine may overtake them.
  template <class T>
  __device__ void arrive_with_bulk_copy([[maybe_unused]] T& shared, [[maybe_unused]] const T& global) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "fence.proxy.async.shared::cta;\n\t"
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %3;\n\t"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::"r"(
            shared_address(this)),
        "r"(shared_address(&shared)), "l"(__cvta_generic_to_global(&global)), "n"(sizeof(T))
        : "memory");
#endif
  }

  /// For a whole warp. Phases count from zero.
  __device__ __forceinline__ void wait([[maybe_unused]] unsigned phase, SpinLimit& spin_limit) const {
    spin_limit.wait_together([&] {
      unsigned ended = 0;
      EIGENTILE_ASM_80(
          "{ .reg .pred p; mbarrier." EIGENTILE_POLL
          ".parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }" : "=r"(ended) : "r"(shared_address(this)),
          "r"(phase & 1) : "memory");
      return ended != 0;
    });
  }

 private:
  __mbarrier_t state_;
};

/// Lies in shared memory. Each of a block's `warps` takes the same items in order, numbered from zero.
template <class Item, int slots, int warps, bool has_bulk_copies>
class Ring {
 public:
  /// For the whole block. `source(number)` points to an item in global memory, or is null past the last.
  template <class Source>
  __device__ void open(Source source, SpinLimit& spin_limit) {
    if (threadIdx.x < slots) {
      filled_[threadIdx.x].open(has_bulk_copies ? 1 : warp_size);
      emptied_[threadIdx.x].open(warps * warp_size);
    }
    __syncthreads();
#pragma unroll 1
    for (int number = 0; number < ahead; ++number) request(number, source, spin_limit);
  }

  template <class Source>
  __device__ __forceinline__ const Item& acquire(unsigned number, Source source, SpinLimit& spin_limit) {
    request(number + ahead, source, spin_limit);
    filled_[number % slots].wait(number / slots, spin_limit);
    return items_[number % slots];
  }

  __device__ void release(unsigned number) { emptied_[number % slots].arrive(); }

 private:
  /// A warp may be an item ahead of the others without waiting for a slot.
  static constexpr int ahead = slots - 2;

  /// The warps take turns.
  template <class Source>
  __device__ __forceinline__ void request(unsigned number, Source source, SpinLimit& spin_limit) {
    if (number % warps != uniform_warp_id()) return;
    const Item* const item = source(number);
    if (item == nullptr) return;
    const unsigned slot = number % slots;
    if (number >= slots) emptied_[slot].wait(number / slots - 1, spin_limit);
    if constexpr (has_bulk_copies) {
      if (lane_id() == 0) filled_[slot].arrive_with_bulk_copy(items_[slot], *item);
    } else {
      copy_together_async<warp_size>(items_[slot], *item);
      filled_[slot].arrive_after_copies();
    }
    __syncwarp();
  }

  Item items_[slots];
  PhaseBarrier filled_[slots];
  PhaseBarrier emptied_[slots];
};

}  // namespace eigentile::kernels
