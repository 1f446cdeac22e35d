// An fp32 number as the sum of two narrower ones, which tensor cores multiply (Ootomo and Yokota, 2022).
//
// Each part has 11 bits. Of the four products of two such sums, that of the low parts is below fp32's
// rounding error, so three suffice. A tensor core truncates its running sum towards zero, and such errors add
// up where those of rounding cancel. So it gets only a few terms, the small ones first, and its result is
// added to the total by an ordinary instruction.
#pragma once

#include <cuda_fp16.h>

#include "kernels/cuda/warp.cuh"

namespace eigentile::kernels {

/// How many real numbers make an entry.
template <class T>
inline constexpr int parts_of = is_complex<T> ? 2 : 1;

/// A register of each part.
struct SplitWord {
  unsigned high;
  unsigned low;
};

/// TF32 has fp32's exponents, so every entry keeps its relative accuracy.
struct Tf32Split {
  /// The inner dimension of one instruction.
  static constexpr int depth = 8;
  /// Products of high parts are too large by this factor.
  static constexpr float product_scale = 1;
  /// Low parts are too large by this factor, which keeps them from underflowing before their number does.
  static constexpr float low_scale = 0x1p12F;

  __device__ static SplitWord of(float x) {
    // Rounds to 11 bits. The tensor core itself drops the low part's excess.
    const unsigned high = (__float_as_uint(x) + 0x1000) & 0xffffe000;
    return {high, __float_as_uint((x - __uint_as_float(high)) * low_scale)};
  }

  /// A lane's two registers of one row or column of an operand, from its entries 2t and 2t + 1 of every 8.
  /// The instruction wants t and t + 4, but any order will do if both operands have it.
  __device__ static void of_entries(const float* x, SplitWord& first, SplitWord& second) {
    first = of(x[0]);
    second = of(x[1]);
  }

  /// d += a b, for 16 x 8 x `depth`.
  __device__ static void multiply(float* d, const unsigned (&a)[4], unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#endif
  }
};

/// fp16 is twice as fast, but has few exponents. Entries times `scale` must be under 2^16, and each may be
/// off by 2^-25 of that. With `whole_high_parts` those are integers. A sum of their products is then exact as
/// long as it stays under 2^24, so nothing is truncated.
template <int scale, bool whole_high_parts = false>
struct Fp16Split {
  static constexpr int depth = 16;
  static constexpr float product_scale = scale * scale;
  static constexpr float low_scale = 1;

  __device__ static SplitWord of(float x, float y) {
    // Adding this leaves no bits for a fraction.
    constexpr float rounder = 0x1.8p23F;
    const auto rounded = [](float scaled) { return whole_high_parts ? scaled + rounder - rounder : scaled; };
    const __half2 high = __floats2half2_rn(rounded(x * scale), rounded(y * scale));
    const __half2 low = __floats2half2_rn(x * scale - __low2float(high), y * scale - __high2float(high));
    return {reinterpret_cast<const unsigned&>(high), reinterpret_cast<const unsigned&>(low)};
  }

  __device__ static void of_entries(const float* x, SplitWord& first, SplitWord& second) {
    first = of(x[0], x[1]);
    second = of(x[2], x[3]);
  }

  __device__ static void multiply(float* d, const unsigned (&a)[4], unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#endif
  }
};

/// A lane's part of a left operand of 16 rows and `Split::depth` columns.
template <class Split>
struct SplitLeft {
  unsigned high[4];
  unsigned low[4];

  /// From the lane's entries in its upper and its lower row.
  __device__ static SplitLeft of(const float* upper, const float* lower) {
    SplitWord words[4];
    Split::of_entries(upper, words[0], words[2]);
    Split::of_entries(lower, words[1], words[3]);
    return {{words[0].high, words[1].high, words[2].high, words[3].high},
            {words[0].low, words[1].low, words[2].low, words[3].low}};
  }
};

/// A right operand of 32 rows, laid out as the instructions read it from shared memory.
template <class Split, int cols>
struct SplitRight {
  static constexpr int depth = 32;
  static constexpr int instructions = depth / Split::depth;

  /// Word t of entry [h][j] is register h of the lane that has entries 2t and 2t + 1 of column j.
  using Operand = uint4[2][cols];
  Operand high[instructions];
  Operand low[instructions];

  /// For a whole block, from `entry(i, j)`.
  template <class Entry>
  __device__ __forceinline__ void set(Entry entry) {
#pragma unroll 1
    for (int thread = threadIdx.x; thread < 4 * cols; thread += blockDim.x) {
      const int t = thread % 4;
      const int j = thread / 4;
      float x[depth / 4];
#pragma unroll
      for (int e = 0; e < depth / 4; ++e) x[e] = entry(e / 2 * 8 + 2 * t + e % 2, j);
#pragma unroll
      for (int k = 0; k < instructions; ++k) {
        SplitWord words[2];
        Split::of_entries(x + k * Split::depth / 4, words[0], words[1]);
#pragma unroll
        for (int h = 0; h < 2; ++h) {
          reinterpret_cast<unsigned*>(&high[k][h][j])[t] = words[h].high;
          reinterpret_cast<unsigned*>(&low[k][h][j])[t] = words[h].low;
        }
      }
    }
  }
};

}  // namespace eigentile::kernels
