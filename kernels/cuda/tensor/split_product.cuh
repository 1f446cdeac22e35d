// Products of split operands, with the left one in registers and the right one in shared memory.
//
// On Hopper a warpgroup, which is four warps, multiplies as one and in the background: twice as fast as warps
// do alone, and it reads the right operand once for all four.
#pragma once

#include "kernels/cuda/async_copy.cuh"
#include "kernels/cuda/tensor/split.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define EIGENTILE_ASM_90A(...) asm volatile(__VA_ARGS__)
#else
#define EIGENTILE_ASM_90A(...) __trap()
#endif

#define EIGENTILE_4_SUMS(k) "+f"(d[k]), "+f"(d[k + 1]), "+f"(d[k + 2]), "+f"(d[k + 3])
#define EIGENTILE_16_SUMS(k) \
  EIGENTILE_4_SUMS(k), EIGENTILE_4_SUMS(k + 4), EIGENTILE_4_SUMS(k + 8), EIGENTILE_4_SUMS(k + 12)
#define EIGENTILE_FROM_0 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define EIGENTILE_FROM_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define EIGENTILE_FROM_32                                                            \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define EIGENTILE_WGMMA_AS(type, options, cols, sums, operands, flag, ...)                      \
  EIGENTILE_ASM_90A("{ .reg .pred p; setp.ne.b32 p, " flag                                      \
                    ", 0; wgmma.mma_async.sync.aligned.m64n" cols type " {" sums "}, " operands \
                    ", p, " options "; }" : __VA_ARGS__ : "r"(a[0]),                            \
                    "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor), "r"(int{accumulate}))
#define EIGENTILE_WGMMA(...)                                       \
  if constexpr (std::same_as<Split, Tf32Split>) {                  \
    EIGENTILE_WGMMA_AS("k8.f32.tf32.tf32", "1, 1", __VA_ARGS__);   \
  } else {                                                         \
    EIGENTILE_WGMMA_AS("k16.f32.f16.f16", "1, 1, 0", __VA_ARGS__); \
  }

namespace eigentile::kernels {

/// Only in machine code for sm_90a.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool compiled_with_warpgroups = true;
#else
inline constexpr bool compiled_with_warpgroups = false;
#endif

/// Runs of products, from `begin` to `end`. Each warp has 16 rows, and its result is fragments side by side.
template <class Split, int cols, bool on_hopper>
class SplitProduct {
 public:
  using Left = SplitLeft<Split>;
  using Right = SplitRight<Split, cols>;
  using Sums = float[cols / 2];

  /// Both take every left operand and result of the run.
  template <class... Registers>
  __device__ static void begin(Registers&... registers) {
    if constexpr (by_warpgroups) {
      (pin(registers), ...);
      EIGENTILE_ASM_90A("wgmma.fence.sync.aligned;" :: : "memory");
    }
  }
  template <class... Registers>
  __device__ static void end(Registers&... registers) {
    if constexpr (by_warpgroups) {
      EIGENTILE_ASM_90A("wgmma.commit_group.sync.aligned;\n\twgmma.wait_group.sync.aligned 0;" :: : "memory");
      (pin(registers), ...);
    }
  }

  /// d = or += the product of the high parts. `a` has an operand for each of b's instructions.
  __device__ static void of_high_parts(Sums& d, const Left* a, const Right& b, bool accumulate) {
#pragma unroll
    for (int k = 0; k < Right::instructions; ++k) multiply(d, a[k].high, b, k, accumulate || k > 0);
  }

  /// The same for the two products with one low part.
  __device__ static void of_low_parts(Sums& d, const Left* a, const Right& b, bool accumulate) {
#pragma unroll
    for (int k = 0; k < Right::instructions; ++k) {
      multiply(d, a[k].low, b, k, accumulate || k > 0);
      multiply(d, a[k].high, b, Right::instructions + k, true);
    }
  }

 private:
  static constexpr bool by_warpgroups = on_hopper && compiled_with_warpgroups;

  /// Keeps the compiler from moving a register's other uses into the run.
  __device__ static void pin(float& x) { asm volatile("" : "+f"(x)); }
  __device__ static void pin(unsigned& x) { asm volatile("" : "+r"(x)); }
  __device__ static void pin(Left& a) { pin(a.high), pin(a.low); }
  template <class T, int count>
  __device__ static void pin(T (&all)[count]) {
#pragma unroll
    for (int k = 0; k < count; ++k) pin(all[k]);
  }

  /// `operand` counts b's high parts, and then its low ones.
  __device__ __forceinline__ static void multiply(Sums& d, const unsigned (&a)[4], const Right& b,
                                                  int operand, bool accumulate) {
    if constexpr (by_warpgroups) {
      // In units of 16 bytes: the address, the distance between the operand's halves, and that between groups
      // of 8 columns.
      const unsigned address = shared_address(&b) / sizeof(uint4) % (1 << 14);
      [[maybe_unused]] const std::uint64_t descriptor =
          std::uint64_t{8} << 32 | (address + (cols << 16) + 2 * cols * operand);
      if constexpr (cols == 32) {
        EIGENTILE_WGMMA("32", EIGENTILE_FROM_0, "{%16, %17, %18, %19}, %20", "%21", EIGENTILE_16_SUMS(0))
      } else if constexpr (cols == 64) {
        EIGENTILE_WGMMA("64", EIGENTILE_FROM_0 EIGENTILE_FROM_16, "{%32, %33, %34, %35}, %36", "%37",
                        EIGENTILE_16_SUMS(0), EIGENTILE_16_SUMS(16))
      } else {
        EIGENTILE_WGMMA("128", EIGENTILE_FROM_0 EIGENTILE_FROM_16 EIGENTILE_FROM_32,
                        "{%64, %65, %66, %67}, %68", "%69", EIGENTILE_16_SUMS(0), EIGENTILE_16_SUMS(16),
                        EIGENTILE_16_SUMS(32), EIGENTILE_16_SUMS(48))
      }
    } else {
      const unsigned* const words = reinterpret_cast<const unsigned*>(&b) + 8 * cols * operand + lane_id();
#pragma unroll
      for (int k = 0; k < cols / 2; k += 4) {
        if (!accumulate) d[k] = d[k + 1] = d[k + 2] = d[k + 3] = 0;
        Split::multiply(d + k, a, words[8 * k], words[8 * k + 4 * cols]);
      }
    }
  }
};

}  // namespace eigentile::kernels
