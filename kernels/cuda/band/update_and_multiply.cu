// x -= f g^H and y = x v in one pass over x, on tensor cores.
//
// A first kernel lays out g and v for the tensor cores. In the second, a warp keeps its rows of f and of y in
// registers, and walks along those rows of x, a chunk of 32 columns at a time. An updated chunk is already
// laid out as the next product's left operand. All blocks get equally many chunks, so a strip of rows may be
// summed by several. Bound by memory, and in double precision as much by the tensor cores.
#include "kernels/band/band.hpp"
#include "kernels/band/update_and_multiply.hpp"
#include "kernels/cuda/householder/patch.cuh"
#include "kernels/cuda/pipeline.cuh"
#include "kernels/cuda/product/terms.cuh"
#include "kernels/cuda/tensor/lane_entries.cuh"
#include "kernels/cuda/tensor/square_product.cuh"

namespace eigentile::kernels {
namespace {

constexpr int warps = 8;
constexpr int threads = warps * warp_size;
constexpr int side = band_width;
constexpr int fragments = side / 8;
/// How many chunks before its use x is brought into L2.
constexpr int prefetch_distance = 4;

template <class T>
constexpr int strip_rows = warps * fragment_rows<T>;

/// A chunk's rows of g, as -g^H in squares, and of v.
template <class Product, int squares>
struct Stage {
  typename Product::Right g[squares];
  typename Product::Right v;
};

template <class Product, int squares>
using StageRing =
    Ring<Stage<Product, squares>, Product::capability >= 90 ? 4 : 3, warps, Product::capability >= 90>;

/// The chunks of all strips, one strip after another, shared evenly among the blocks.
struct Partition {
  Index chunks_per_strip;
  Index chunks;
  Index blocks;

  constexpr Index first_chunk(Index block) const { return block * chunks / blocks; }
  constexpr Index block_of(Index chunk) const { return ((chunk + 1) * blocks - 1) / chunks; }
};

/// A block for each square of each stage.
template <class T, class Product, Op op>
__global__ void lay_out_kernel(MemberOffsets offsets, Tile<const T> g, Tile<const T> v, int squares,
                               typename Product::Right* stages) {
  offsets.apply(g, v, squares, stages);
  const int square = blockIdx.x % (squares + 1);
  const auto entry = [&](Tile<const T> a, int i, int j) {
    const int row = blockIdx.x / (squares + 1) * side + LaneEntries<T, op>::column_of(i);
    return row < a.rows && j < a.cols ? a(row, j) : T{};
  };
  Product::set(stages[blockIdx.x], [&](int i, int j) {
    return square < squares ? -conjugate(entry(g, j, square * side + i)) : entry(v, i, j);
  });
}

template <class T, Op op>
__device__ __forceinline__ void prefetch_chunk(Tile<T> c, int first_row, int chunk) {
  constexpr int per_line = cache_line_bytes / sizeof(T);
  constexpr int lines = (op == Op::none ? strip_rows<T> : side) / per_line;
  const int i = (op == Op::none ? first_row : chunk * side) + threadIdx.x % lines * per_line;
  const int j = (op == Op::none ? chunk * side : first_row) + threadIdx.x / lines;
  if (threadIdx.x < strip_rows<T> * side / per_line && i < c.rows && j < c.cols) prefetch_into_l2(&c(i, j));
}

/// f and g have up to `squares` times 32 columns.
template <class T, class Product, Op op, int squares>
__global__ __launch_bounds__(threads, 1) void pass_kernel(MemberOffsets offsets, Partition partition,
                                                          Trailing<T> matrix,
                                                          const Stage<Product, squares>* stages, Terms<T> y,
                                                          Fault* fault) {
  offsets.apply(partition, matrix, stages, y, fault);
  using Entries = LaneEntries<T, op>;
  using Chunk = Entries::Chunk;
  const Index begin = partition.first_chunk(blockIdx.x);
  const Index end = partition.first_chunk(blockIdx.x + 1);
  const auto start = static_cast<unsigned>(begin % partition.chunks_per_strip);
  const auto source = [&](unsigned turn) {
    return turn < end - begin ? stages + (start + turn) % static_cast<unsigned>(partition.chunks_per_strip)
                              : nullptr;
  };
  SpinLimit spin_limit(fault);
  auto& ring = *dynamic_shared<StageRing<Product, squares>>();
  ring.open(source, spin_limit);

  for (unsigned turn = 0; turn < end - begin;) {
    const Index strip = (begin + turn) / partition.chunks_per_strip;
    const Index strip_begin = strip * partition.chunks_per_strip;
    const int first_chunk = static_cast<int>(begin + turn - strip_begin);
    const int end_chunk = static_cast<int>(std::min(end - strip_begin, partition.chunks_per_strip));
    const int top = static_cast<int>(strip) * strip_rows<T>;
    const int first_row = top + warp_id() * fragment_rows<T>;

    const Entries entries(matrix.c, first_row);
    Chunk next;
    entries.load(first_chunk, next);
#pragma unroll 1
    for (int chunk = first_chunk + 1; chunk < min(first_chunk + prefetch_distance, end_chunk); ++chunk)
      prefetch_chunk<T, op>(matrix.c, top, chunk);
    const int rows = static_cast<int>(matrix.f.rows) - first_row;
    const int cols = static_cast<int>(matrix.f.cols);
    typename Product::Left f[squares][fragments];
#pragma unroll
    for (int k = 0; k < squares * fragments; ++k) {
      f[k / fragments][k % fragments] = Product::left(fragment_of<T>([&](int i, int j) {
        return Entries::row_of(i) < rows && 8 * k + j < cols
                   ? matrix.f(first_row + Entries::row_of(i), 8 * k + j)
                   : T{};
      }));
    }

    Chunk products = {};
#pragma unroll 1
    for (int chunk = first_chunk; chunk < end_chunk; ++chunk, ++turn) {
      const Stage<Product, squares>& stage = ring.acquire(turn, source, spin_limit);
      // Summed apart from x, which is then rounded only once.
      Chunk x = {};
#pragma unroll
      for (int square = 0; square < squares; ++square) Product::add(x, f[square], stage.g[square]);
#pragma unroll
      for (int k = 0; k < fragments; ++k) x[k] = x[k] + next[k];
      if (chunk + 1 < end_chunk) entries.load(chunk + 1, next);
      if (chunk + prefetch_distance < end_chunk)
        prefetch_chunk<T, op>(matrix.c, top, chunk + prefetch_distance);
      entries.store(chunk, x);
      typename Product::Left left[fragments];
#pragma unroll
      for (int k = 0; k < fragments; ++k) left[k] = Product::left(x[k]);
      Product::add(products, left, stage.v);
      ring.release(turn);
    }

    // The block that ends a strip also zeroes the terms that it does not need.
    const Index own = blockIdx.x - partition.block_of(strip_begin);
    for (Index k = own; k < (end_chunk == partition.chunks_per_strip ? y.count : own + 1); ++k) {
#pragma unroll
      for (int j = 0; j < fragments; ++j) {
        for_entries_of<T>(products[j], [&](int i, int column, T entry) {
          const int row = first_row + Entries::row_of(i);
          if (row < y.first.rows && 8 * j + column < y.first.cols)
            y[k](row, 8 * j + column) = k == own ? entry : T{};
        });
      }
    }
  }
}

/// Ends `update_and_reflect`, with a block for each 32 rows of x.
template <class T>
__global__ __launch_bounds__(patch_threads) void reflect_panel_kernel(MemberOffsets offsets, Trailing<T> x,
                                                                      Terms<const T> product, Tile<const T> v,
                                                                      Tile<const T> t, Tile<T> y) {
  offsets.apply(x, product, v, t, y);
  auto& left = shared_instance<PaddedPatch<T>>();
  auto& right = shared_instance<Patch<T>>();
  const Index first = Index{blockIdx.x} * patch_side;
  const Index i = first + lane_id();
  const auto exists = [&](int k) { return i < y.rows && Share<T>::column(k) < v.rows; };
  const auto entry = [&](int k) -> T& {
    return x.op == Op::none ? x.c(i, Share<T>::column(k)) : x.c(Share<T>::column(k), i);
  };
  const auto oriented = [&](T value) { return x.op == Op::none ? value : conjugate(value); };
  const auto of_left = [&](int l) { return left.columns[l][lane_id()]; };
  Share<T> panel, minus_v_adjoint;
#pragma unroll
  for (int k = 0; k < Share<T>::width; ++k) {
    const int j = Share<T>::column(k);
    if (exists(k)) panel.at[k] = oriented(entry(k));
    if (j < v.rows && lane_id() < v.cols) minus_v_adjoint.at[k] = -conjugate(v(j, lane_id()));
  }
  const Share<T> of_t = Share<T>::of(t);
  product.first = product.first.block(first, 0, y.rows - first, y.cols);
  Share<T>::of(product, 0).put(left);
  of_t.put(right);
  __syncthreads();
  Share<T> own, update;
  own.add_product(of_left, right);
  own.store(y, first);
  __syncthreads();
  own.put(left);
  minus_v_adjoint.put(right);
  __syncthreads();
  update.add_product(of_left, right);
#pragma unroll
  for (int k = 0; k < Share<T>::width; ++k) {
    if (exists(k)) entry(k) = oriented(panel.at[k] + update.at[k]);
  }
}

template <class T>
Trailing<Native<T>> native_trailing(const Trailing<T>& x) {
  return {x.op, native(x.c), native(x.f), native(x.g)};
}

/// Returns no terms, and queues nothing, if shared memory is too small.
template <class T, class Product, Op op, int squares>
Terms<T> try_pass(const CudaContext& context, const Trailing<T>& x, Tile<const T> v) {
  using N = Native<T>;
  constexpr std::size_t shared_bytes = sizeof(StageRing<Product, squares>);
  const GpuLimits limits = context.limits();
  if (shared_bytes > static_cast<std::size_t>(limits.shared_memory)) return {};
  const Index rows = op == Op::none ? x.c.rows : x.c.cols;
  const Index strips = ceil_div(rows, strip_rows<N>);
  const Index chunks_per_strip = ceil_div(v.rows, side);
  const Partition partition{chunks_per_strip, strips * chunks_per_strip,
                            std::min<Index>(strips * chunks_per_strip, limits.multiprocessors)};
  const Index count = ceil_div(partition.blocks, strips) + 1;
  const auto [stages, terms] =
      transient_arrays<Stage<Product, squares>, T>(context, chunks_per_strip, count * rows * v.cols);
  launch(context, lay_out_kernel<N, Product, op>, {chunks_per_strip * (squares + 1), threads}, native(x.g),
         native(v), squares, stages->g);
  const Tile<T> first{terms, rows, v.cols, rows};
  launch(context, pass_kernel<N, Product, op, squares>, {partition.blocks, threads, shared_bytes}, partition,
         native_trailing(x), stages, {native(first), count}, context.fault());
  return {first, count};
}

template <class T, int capability>
Terms<T> try_pass(const CudaContext& context, const Trailing<T>& x, Tile<const T> v) {
  using Product = SquareProduct<Native<T>, capability>;
  const bool is_deep = x.f.cols > side;
  if (x.op == Op::none)
    return (is_deep ? try_pass<T, Product, Op::none, 2> : try_pass<T, Product, Op::none, 1>)(context, x, v);
  return (is_deep ? try_pass<T, Product, Op::adjoint, 2> : try_pass<T, Product, Op::adjoint, 1>)(context, x,
                                                                                                 v);
}

/// Makes the update, and returns x v in scratch memory, which may be transient.
template <class T>
Terms<T> make_pass(const CudaContext& context, const Trailing<T>& x, Tile<const T> v) {
  const int capability = usable_capability(context);
  Terms<T> terms;
  if (!x.c.empty() && std::max(x.c.rows, x.c.cols) <= std::numeric_limits<int>::max() / 2) {
    if (capability >= 90) terms = try_pass<T, 90>(context, x, v);
    if (capability >= 80 && terms.count == 0) terms = try_pass<T, 80>(context, x, v);
  }
  if (terms.count > 0) return terms;
  const Tile<T> product = context.scratch<T>(x.op == Op::none ? x.c.rows : x.c.cols, v.cols);
  make_update(context, x);
  blas::gemm(context, x.op, Op::none, 1, x.c, v, 0, product);
  return {product, 1};
}

}  // namespace

template <class T>
void update_and_multiply(const CudaContext& context, Trailing<T> x, ConstTile<T> v, bool accumulate,
                         Tile<T> y) {
  add_few_terms(context, native(make_pass(context, x, v)), native(y), accumulate);
}

template <class T>
void update_and_reflect(const CudaContext& context, Trailing<T> x, ConstTile<T> v, ConstTile<T> t,
                        Tile<T> y) {
  launch(context, reflect_panel_kernel<Native<T>>, {ceil_div(y.rows, patch_side), patch_threads},
         native_trailing(x), native(make_pass(context, x, v)), native(v), native(t), native(y));
}

#define INSTANTIATE(T)                                                                                \
  template void update_and_multiply<T>(const CudaContext&, Trailing<T>, ConstTile<T>, bool, Tile<T>); \
  template void update_and_reflect<T>(const CudaContext&, Trailing<T>, ConstTile<T>, ConstTile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
