// A warp's product of two operands that lie in shared memory.
#pragma once

#include "kernels/cuda/tensor/fragment.cuh"

namespace eigentile::kernels {

/// In place of a sum on tensor cores.
struct PlainSum {};

/// Multiplies `fragment_rows` rows `a(i, k)` by `count` fragments `b(fragment, k, j)` of 8 columns, over
/// a multiple of 16 terms. Then calls `take(fragment, i, j, entry)` for this lane's entries. The warp has
/// read both operands by then.
template <class T, class Sum, int count, class A, class B, class Take>
__device__ __forceinline__ void multiply_in_warp(int depth, A a, B b, Take take) {
  using Part = Fragment<Real<T>>;
  const auto for_fragments = [&](auto action) {
#pragma unroll
    for (int n = 0; n < count; ++n) {
      action(n);
    }
  };
  Part totals[count] = {};
  if constexpr (std::same_as<Sum, PlainSum>) {
#pragma unroll 1
    for (int first = 0; first < depth; first += 4) {
      for_fragments([&](int n) {
        totals[n] = totals[n] + fragment_of<T>([&](int i, int j) {
                      T sum{};
#pragma unroll
                      for (int k = first; k < first + 4; ++k) sum += a(i, k) * b(n, k, j);
                      return sum;
                    });
      });
    }
  } else {
    ProductSum<T, Sum> sums[count];
#pragma unroll 2
    for (int first = 0; first < depth; first += 16) {
      // Terms t and t + 4 take the place of 2t and 2t + 1, as they lie in different banks.
      const int k = first + lane_id() % 4;
      const auto left = [&](int from) {
        return Sum::left(fragment_of<T>([&](int i, int j) { return a(i, from + j % 2 * 4); }));
      };
      const auto near = left(k);
      const auto far = left(k + 8);
      for_fragments([&](int n) {
        const int j = Part::row();
        sums[n].add(near, {b(n, k, j), b(n, k + 4, j)}, far, {b(n, k + 8, j), b(n, k + 12, j)});
      });
    }
    for_fragments([&](int n) { totals[n] = sums[n].total(); });
  }
  __syncwarp();
  for_fragments(
      [&](int n) { for_entries_of<T>(totals[n], [&](int i, int j, T entry) { take(n, i, j, entry); }); });
  __syncwarp();
}

}  // namespace eigentile::kernels
