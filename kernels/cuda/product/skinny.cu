// Both kernels read their long factors straight into registers, several rows ahead, and are bound by memory.
// Neighbouring lanes share a row or take neighbouring rows, so a warp's loads fall into few cache lines
// whether rows or columns are adjacent.
#include "kernels/cuda/product/product.cuh"
#include "kernels/cuda/warp.cuh"
#include "kernels/product/skinny.hpp"

namespace eigentile::kernels {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / warp_size;
/// Divisible by the two or three blocks that are resident, so that the last wave is full.
constexpr int blocks_per_multiprocessor = 6;

/// The rows that a thread loads before it uses any: about 64 bytes of each factor.
template <class T, int patch>
constexpr int rows_ahead = ceil_div(64, patch * sizeof(T));

/// Block number n writes term n of x^T y. The result is one, two or four square patches, and so many adjacent
/// lanes share a row. Where a patch juts out, it repeats the last column, and those sums are dropped.
template <class T, int patch>
__global__ void __launch_bounds__(threads, 2)
    long_inner_kernel(View<const T> x, View<const T> y, Tile<T> terms) {
  constexpr int ahead = rows_ahead<T, patch>;
  const int height = static_cast<int>(x.cols);
  const int width = static_cast<int>(y.cols);
  constexpr bool is_whole = patch > widest_skinny / 2;
  const int patches_down = !is_whole && height > patch ? 2 : 1;
  const int patches = patches_down * (!is_whole && width > patch ? 2 : 1);
  const int thread = static_cast<int>(threadIdx.x);
  const int first_i = thread % patches % patches_down * patch;
  const int first_j = thread % patches / patches_down * patch;
  const T* x_columns[patch];
  const T* y_columns[patch];
#pragma unroll
  for (int p = 0; p < patch; ++p) {
    x_columns[p] = &x(0, min(first_i + p, height - 1));
    y_columns[p] = &y(0, min(first_j + p, width - 1));
  }

  T sums[patch][patch] = {};
  const auto add_rows = [&]<int count>(Index row, Index spacing) {
    T left[count][patch];
    T right[count][patch];
#pragma unroll
    for (int r = 0; r < count; ++r) {
#pragma unroll
      for (int p = 0; p < patch; ++p) {
        left[r][p] = x_columns[p][(row + r * spacing) * x.row_stride];
        right[r][p] = y_columns[p][(row + r * spacing) * y.row_stride];
      }
    }
#pragma unroll
    for (int r = 0; r < count; ++r) {
#pragma unroll
      for (int i = 0; i < patch; ++i) {
#pragma unroll
        for (int j = 0; j < patch; ++j) sums[i][j] += value_of(x, left[r][i]) * value_of(y, right[r][j]);
      }
    }
  };
  const Index spacing = threads / patches;
  Index row = blockIdx.x * ahead * spacing + thread / patches;
  for (; row + (ahead - 1) * spacing < x.rows; row += gridDim.x * ahead * spacing) {
    add_rows.template operator()<ahead>(row, spacing);
  }
  for (; row < x.rows; row += spacing) add_rows.template operator()<1>(row, spacing);

  __shared__ T shares[widest_skinny][widest_skinny][warps];
#pragma unroll
  for (int i = 0; i < patch; ++i) {
#pragma unroll
    for (int j = 0; j < patch; ++j) {
      T sum = sums[i][j];
      for (int mask = patches; mask < warp_size; mask *= 2) sum += from_partner(sum, mask);
      if (lane_id() < patches) shares[first_i + i][first_j + j][warp_id()] = sum;
    }
  }
  __syncthreads();
  if (thread >= height * width) return;
  const int i = thread % height;
  const int j = thread / height;
  terms(i, Index{blockIdx.x} * width + j) = sum_of_shares<warps>(shares[i][j]);
}

template <int patch, class T>
void launch_long_inner(const CudaContext& context, const Product<T>& first, MemberAxes axes) {
  const Index patches = ceil_div(first.c.rows, patch) * ceil_div(first.c.cols, patch);
  const Index blocks = std::min<Index>(ceil_div(first.depth(), rows_ahead<T, patch> * threads / patches),
                                       blocks_per_multiprocessor * context.limits().multiprocessors);
  const Tile<T> terms = context.scratch<T>(first.c.rows, blocks * first.c.cols);
  for_each_member(first, axes, [&](const Product<T>& member) {
    launch(context, long_inner_kernel<Native<T>, patch>, {blocks, threads}, native(member.a.transposed()),
           native(member.b), native(terms));
    add_terms(context, terms, member.c, member.accumulate);
  });
}

template <class T>
constexpr int rows_per_thread = 16 / sizeof(T);

/// result = tall small. `sharers` adjacent lanes take a row and deal its columns among them. The short
/// dimension of both factors is padded with zeros, which meet only each other.
template <class T>
__global__ void __launch_bounds__(threads)
    long_outer_kernel(View<const T> tall, View<const T> small, View<T> result, int sharers) {
  constexpr int rows = rows_per_thread<T>;
  const int thread = static_cast<int>(threadIdx.x);
  const int spacing = threads / sharers;
  // The threads that are left over get no row.
  const Index first_row =
      thread < spacing * sharers ? Index{blockIdx.x} * rows * spacing + thread / sharers : tall.rows;
  T entries[rows][widest_skinny];
#pragma unroll
  for (int r = 0; r < rows; ++r) {
#pragma unroll
    for (int l = 0; l < widest_skinny; ++l) {
      const Index row = first_row + r * spacing;
      entries[r][l] = row < tall.rows && l < tall.cols ? tall(row, l) : T{};
    }
  }

  __shared__ T weights[widest_skinny][widest_skinny];
  if (thread < widest_skinny * widest_skinny) {
    const int l = thread / widest_skinny;
    const int j = thread % widest_skinny;
    weights[l][j] = l < small.rows && j < small.cols ? value_of(small, small(l, j)) : T{};
  }
  __syncthreads();

  for (int j = thread % sharers; j < small.cols; j += sharers) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      T sum{};
#pragma unroll
      for (int l = 0; l < widest_skinny; ++l) sum += value_of(tall, entries[r][l]) * weights[l][j];
      if (const Index row = first_row + r * spacing; row < tall.rows) result(row, j) = sum;
    }
  }
}

}  // namespace

template <class T>
void multiply_long_inner(const CudaContext& context, const Product<T>& first, MemberAxes axes) {
  const Index side = std::max(first.c.rows, first.c.cols);
  // Lanes that share a row of a column-major factor use only a quarter of each cache line that they touch.
  if constexpr (sizeof(T) == 4) {
    if (side > widest_skinny / 2 && first.b.row_stride == 1) {
      return side <= 6 ? launch_long_inner<6>(context, first, axes)
                       : launch_long_inner<widest_skinny>(context, first, axes);
    }
  }
  switch (side <= widest_skinny / 2 ? side : ceil_div(side, 2)) {
    case 1: return launch_long_inner<1>(context, first, axes);
    case 2: return launch_long_inner<2>(context, first, axes);
    case 3: return launch_long_inner<3>(context, first, axes);
    default: return launch_long_inner<widest_skinny / 2>(context, first, axes);
  }
}

template <class T>
void multiply_long_outer(const CudaContext& context, const Product<T>& first, MemberAxes axes) {
  const bool tall = first.c.rows > first.c.cols;
  // Adjacent lanes write adjacent entries.
  const int sharers = tall ? 1 : static_cast<int>(first.c.rows);
  const Index blocks =
      ceil_div(std::max(first.c.rows, first.c.cols), rows_per_thread<T> * (threads / sharers));
  for_each_member(first, axes, [&](const Product<T>& member) {
    const auto [a, b, c, accumulate] = native(member);
    const View<Native<T>> result{c.data, c.rows, c.cols, 1, c.ld};
    launch(context, long_outer_kernel<Native<T>>, {blocks, threads}, tall ? a : b.transposed(),
           tall ? b : a.transposed(), tall ? result : result.transposed(), sharers);
  });
}

#define INSTANTIATE(T)                                                                     \
  template void multiply_long_inner<T>(const CudaContext&, const Product<T>&, MemberAxes); \
  template void multiply_long_outer<T>(const CudaContext&, const Product<T>&, MemberAxes);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
