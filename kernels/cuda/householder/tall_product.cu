// A block sums one 32 x 32 patch of the result over its share of the rows, 32 rows a turn, and loads the next
// turn's while it multiplies. Each warp takes a quarter of a turn's rows, and each lane 4 x 8 entries of the
// patch. Bound by memory for one patch, and by arithmetic for several.
#include "kernels/cuda/householder/tall_product.hpp"
#include "kernels/cuda/warp.cuh"
#include "kernels/product/product.hpp"

namespace eigentile::kernels {
namespace {

constexpr int side = warp_size;
constexpr int warps = 4;
constexpr int threads = warps * warp_size;
constexpr int share = side / warps;
constexpr Index most_patches = 4;
constexpr Index least_rows_per_multiprocessor = 256;

/// Neighbours in a column, which one instruction loads.
template <class T>
struct alignas(16) Pack {
  static constexpr int size = 16 / sizeof(T);
  T at[size];
};

/// One turn's rows of one factor. Neighbouring columns begin in different banks.
template <class T>
struct Staged {
  Pack<T> columns[side][side / Pack<T>::size + 1];
};

/// A thread's entries of a turn, on their way to shared memory.
template <class T>
struct Fetched {
  T entries[share];

  __device__ __forceinline__ void load(Tile<const T> factor, Index first_row, int first_column) {
    const Index i = first_row + lane_id();
#pragma unroll
    for (int k = 0; k < share; ++k) {
      const int j = first_column + warp_id() * share + k;
      entries[k] = i < factor.rows && j < factor.cols ? factor(i, j) : T{};
    }
  }
  __device__ __forceinline__ void store(Staged<T>& staged) const {
#pragma unroll
    for (int k = 0; k < share; ++k)
      staged.columns[warp_id() * share + k][lane_id() / Pack<T>::size].at[lane_id() % Pack<T>::size] =
          entries[k];
  }
};

constexpr Index patch_count(Index rows, Index cols) { return ceil_div(rows, side) * ceil_div(cols, side); }

/// Writes the terms that `add_terms` takes.
template <class T>
__global__ void __launch_bounds__(threads)
    tall_product_kernel(MemberOffsets offsets, Tile<const T> a, Tile<const T> b, Tile<T> terms) {
  offsets.apply(a, b, terms);
  constexpr int height = 4;
  constexpr int length = 8;
  constexpr int packs = share / Pack<T>::size;
  auto& [left, right] = shared_instance<Staged<T>[2]>();
  const int patches_down = static_cast<int>(ceil_div(a.cols, side));
  const int patches = static_cast<int>(patch_count(a.cols, b.cols));
  const int first_i = blockIdx.x % patches % patches_down * side;
  const int first_j = blockIdx.x % patches / patches_down * side;
  const Index term = blockIdx.x / patches;
  const Index stride = gridDim.x / patches * side;
  const auto row_at = [](int p) { return lane_id() % length + p * length; };
  const auto column_at = [](int q) { return lane_id() / length + q * height; };

  T sums[height][length] = {};
  Fetched<T> from_a, from_b;
  from_a.load(a, term * side, first_i);
  from_b.load(b, term * side, first_j);
  for (Index first = term * side; first < a.rows; first += stride) {
    from_a.store(left);
    from_b.store(right);
    __syncthreads();
    from_a.load(a, first + stride, first_i);
    from_b.load(b, first + stride, first_j);
#pragma unroll 1
    for (int pack = warp_id() * packs; pack < (warp_id() + 1) * packs; ++pack) {
      Pack<T> x[height];
#pragma unroll
      for (int p = 0; p < height; ++p) x[p] = left.columns[row_at(p)][pack];
#pragma unroll
      for (int q = 0; q < length; ++q) {
        const Pack<T> y = right.columns[column_at(q)][pack];
#pragma unroll
        for (int k = 0; k < Pack<T>::size; ++k) {
#pragma unroll
          for (int p = 0; p < height; ++p) sums[p][q] += conjugate(x[p].at[k]) * y.at[k];
        }
      }
    }
    __syncthreads();
  }

  // The warps add theirs in turn, in the place of the left factor.
  auto& total = *reinterpret_cast<T(*)[side][side]>(&left);
#pragma unroll 1
  for (int warp = 0; warp < warps; ++warp) {
    if (warp == warp_id()) {
#pragma unroll
      for (int q = 0; q < length; ++q) {
#pragma unroll
        for (int p = 0; p < height; ++p) {
          T& entry = total[column_at(q)][row_at(p)];
          entry = warp == 0 ? sums[p][q] : entry + sums[p][q];
        }
      }
    }
    __syncthreads();
  }
  for (int j = warp_id(); j < side && first_j + j < b.cols; j += warps) {
    if (first_i + lane_id() < a.cols)
      terms(first_i + lane_id(), term * b.cols + first_j + j) = total[j][lane_id()];
  }
}

template <class T>
Tile<T> terms_of_product(const CudaContext& context, Tile<const T> a, Tile<const T> b, Index count) {
  const Tile<T> terms = context.scratch<T>(a.cols, count * b.cols);
  launch(context, tall_product_kernel<Native<T>>, {count * patch_count(a.cols, b.cols), threads}, native(a),
         native(b), native(terms));
  return terms;
}

}  // namespace

bool is_tall_product(Index depth, Index rows, Index cols, GpuLimits limits) {
  return depth > least_rows_per_multiprocessor * limits.multiprocessors &&
         patch_count(rows, cols) <= most_patches;
}

template <class T>
void multiply_tall(const CudaContext& context, ConstTile<T> a, ConstTile<T> b, Tile<T> c) {
  const auto kernel = tall_product_kernel<Native<T>>;
  const Index patches = patch_count(c.rows, c.cols);
  const Index count =
      std::max<Index>(resident_blocks(kernel, threads) * context.limits().multiprocessors / patches, 1);
  add_terms(context, terms_of_product<T>(context, a, b, count), c);
}

template <class T>
Terms<T> few_terms_of_product(const CudaContext& context, ConstTile<T> a, ConstTile<T> b) {
  // Balances the turns of a block here against the terms that each block adds up later.
  const auto count = static_cast<Index>(std::ceil(std::sqrt(static_cast<double>(a.rows) / 8)));
  return {terms_of_product<T>(context, a, b, count).block(0, 0, a.cols, b.cols), count};
}

#define INSTANTIATE(T)                                                                     \
  template void multiply_tall<T>(const CudaContext&, ConstTile<T>, ConstTile<T>, Tile<T>); \
  template Terms<T> few_terms_of_product<T>(const CudaContext&, ConstTile<T>, ConstTile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
