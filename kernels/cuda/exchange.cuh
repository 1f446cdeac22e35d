// Exchanges between the blocks of a kernel.
#pragma once

#include <cstdint>
#include <cstring>
#include <cuda/atomic>

#include "kernels/cuda/launch.cuh"

namespace eigentile::kernels {

/// Bounds a thread's spin-waits. After some seconds it fails the operation, and waits for nothing more.
class SpinLimit {
 public:
  __device__ explicit SpinLimit(Fault* fault) : fault_(fault) {}

  template <class Condition>
  __device__ __forceinline__ void wait_until(Condition arrived) {
    for (int polls = 0; !arrived(); ++polls) {
      if (polls < limit_) continue;
      *fault_ = Fault::stalled;
      limit_ = 0;
      return;
    }
  }

  /// For a whole warp, which stays converged.
  template <class Condition>
  __device__ __forceinline__ void wait_together(Condition arrived) {
    wait_until([&] { return __all_sync(~0U, arrived()); });
  }

 private:
  Fault* fault_;
  int limit_ = 1 << 24;
};

__device__ inline int load_acquire(int* counter) {
  return cuda::atomic_ref<int, cuda::thread_scope_device>(*counter).load(cuda::memory_order_acquire);
}

__device__ inline void store_release(int* counter, int value) {
  cuda::atomic_ref<int, cuda::thread_scope_device>(*counter).store(value, cuda::memory_order_release);
}

/// A value in transit. Every 8-byte word, which is written atomically, carries 4 bytes of it and the number
/// of the round. So the data is its own flag: an exchange takes one trip through L2, where a grid barrier
/// would take three. Tagged values start out zeroed, and rounds count from one.
///
/// The accesses are relaxed, so a tagged value publishes nothing but its value: the receiver must not read
/// other memory that the sender wrote. It may overwrite what the sender loaded and used before sending.
/// They are in PTX because `cuda::atomic_ref` cannot move two words in one instruction.
template <class T>
struct alignas(sizeof(T) == 4 ? 8 : 16) TaggedValue {
  static constexpr int length = sizeof(T) / 4;
  std::uint64_t words[length];

  __device__ void send(T value, unsigned round) {
    std::uint32_t payload[length];
    memcpy(payload, &value, sizeof value);
    const auto word = [&](int k) { return std::uint64_t{round} << 32 | payload[k]; };
    if constexpr (length == 1) {
      asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(words), "l"(word(0)));
    } else {
#pragma unroll
      for (int k = 0; k < length; k += 2) {
        asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(words + k), "l"(word(k)),
                     "l"(word(k + 1)));
      }
    }
  }

  /// Fetch several before looking at any, so that their latencies overlap.
  __device__ TaggedValue fetch() const {
    TaggedValue copy;
    if constexpr (length == 1) {
      asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(copy.words[0]) : "l"(words));
    } else {
#pragma unroll
      for (int k = 0; k < length; k += 2) {
        asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                     : "=l"(copy.words[k]), "=l"(copy.words[k + 1])
                     : "l"(words + k));
      }
    }
    return copy;
  }

  __device__ bool is_from(unsigned round) const {
    bool all = true;
#pragma unroll
    for (int k = 0; k < length; ++k) all &= static_cast<unsigned>(words[k] >> 32) == round;
    return all;
  }

  __device__ T value() const {
    std::uint32_t payload[length];
#pragma unroll
    for (int k = 0; k < length; ++k) payload[k] = static_cast<std::uint32_t>(words[k]);
    T result;
    memcpy(&result, payload, sizeof result);
    return result;
  }
};

}  // namespace eigentile::kernels
