// Applies the members' reflectors on tensor cores, in blocks I - V T V^H of 32.
//
// A first kernel lays out each block as squares of 32 x 32. In the second, a warp takes a few of a member's
// vectors through all blocks, while the squares stream through shared memory. For x = z^H, a block is the
// products p = x V, p = p T^H and x -= p V^H, of which p stays in registers. Bound by L2.
#include "kernels/cuda/batch/eigh_stages.cuh"
#include "kernels/cuda/batch/strips.cuh"
#include "kernels/cuda/pipeline.cuh"
#include "kernels/cuda/tensor/lane_entries.cuh"
#include "kernels/cuda/tensor/square_product.cuh"
#include "kernels/cuda/tensor/warp_product.cuh"

namespace eigentile::kernels::batch {
namespace {

constexpr int side = 32;
constexpr int warps = 8;
constexpr int threads = warps * warp_size;

template <class T>
using Entries = LaneEntries<T, Op::adjoint>;

/// A member's squares, in the order of their use: the blocks descend, and each has V, T^H and -V^H. Block b
/// has the chunks of 32 rows from the bth on.
struct Squares {
  int chunks;

  constexpr int first_of(int block) const { return (chunks - block) * (chunks - block) - 1; }
  constexpr int count() const { return first_of(-1); }
};

/// A block of threads for each block of each member.
template <class T, class Product>
__global__ __launch_bounds__(threads) void lay_out_kernel(Reflectors<T> reflectors, Squares squares,
                                                          typename Product::Right* all) {
  using Sum = std::conditional_t<std::same_as<Real<T>, float>, Tf32Sum, Fp64Sum<Product::capability>>;
  struct Shared {
    T v[side][side + 4];
    /// Column j of V^H V, and later row j of T.
    T lines[side][side + 1];
  };
  auto& [v, lines] = shared_instance<Shared>();
  const Index member = blockIdx.x / squares.chunks;
  const int block = blockIdx.x % squares.chunks;
  const int chunks = squares.chunks - block;
  const int n = static_cast<int>(reflectors.taus.rows);
  const Strips<T> strips(n);
  typename Product::Right* const own = all + member * squares.count() + squares.first_of(block);

  for (int chunk = 0; chunk < chunks; ++chunk) {
#pragma unroll
    for (int k = warp_id(); k < side; k += warps) {
      const int i = (block + chunk) * side + lane_id();
      const int j = block * side + k;
      v[k][lane_id()] = i > j && i < n ? reflectors.strips[member][strips.offset(i, j)] : T{};
    }
    __syncthreads();
    Product::set(own[chunk], [&](int i, int j) { return v[j][Entries<T>::column_of(i)]; });
    Product::set(own[chunks + 1 + chunk],
                 [&](int i, int j) { return -conjugate(v[i][Entries<T>::column_of(j)]); });
    constexpr int down = side / fragment_rows<T>;
    const int row = warp_id() % down * fragment_rows<T>;
    const int col = warp_id() / down * (side * down / warps);
    multiply_in_warp<T, Sum, side * down / warps / 8>(
        side, [&](int i, int k) { return conjugate(v[row + i][k]); },
        [&](int fragment, int k, int j) { return v[col + 8 * fragment + j][k]; },
        [&](int fragment, int i, int j, T term) {
          T& sum = lines[col + 8 * fragment + j][row + i];
          sum = chunk == 0 ? term : sum + term;
        });
    __syncthreads();
  }

  if (warp_id() == 0) {
    const int reflector = block * side + lane_id();
    const T tau = reflector < n - 1 ? reflectors.taus[member][reflector] : T{};
    T row[side];
#pragma unroll
    for (int j = 0; j < side; ++j) {
      T sum = T(j == lane_id() ? 1 : 0);
#pragma unroll
      for (int k = 0; k < j; ++k) sum -= row[k] * lines[j][k];
      row[j] = from_lane(tau, j) * sum;
    }
    __syncwarp();
#pragma unroll
    for (int j = 0; j < side; ++j) lines[lane_id()][j] = row[j];
  }
  __syncthreads();
  Product::set(own[chunks], [&](int i, int j) { return conjugate(lines[j][i]); });
}

template <class Product>
using SquareRing = Ring<typename Product::Right, 6, warps, Product::capability >= 90>;

template <class T, class Product>
__global__ __launch_bounds__(threads,
                             sizeof(T) == 4 ? 2 : 1) void apply_kernel(Squares squares,
                                                                       const typename Product::Right* all,
                                                                       Packed<T> vectors, Fault* fault) {
  using Chunk = Entries<T>::Chunk;
  constexpr int fragments = Entries<T>::fragments;
  const int across = static_cast<int>(ceil_div(vectors.cols, warps * fragment_rows<T>));
  const Index member = blockIdx.x / across;
  const Entries<T> entries(vectors[member], (blockIdx.x % across * warps + warp_id()) * fragment_rows<T>);
  const auto source = [&](unsigned turn) {
    return turn < squares.count() ? all + member * squares.count() + turn : nullptr;
  };
  SpinLimit spin_limit(fault);
  auto& ring = *dynamic_shared<SquareRing<Product>>();
  ring.open(source, spin_limit);

  unsigned turn = 0;
  typename Product::Left left[fragments];
  const auto set_left = [&](const Chunk& x) {
#pragma unroll
    for (int k = 0; k < fragments; ++k) left[k] = Product::left(x[k]);
  };
  const auto add_product = [&](Chunk& sum) {
    Product::add(sum, left, ring.acquire(turn, source, spin_limit));
    ring.release(turn++);
  };
#pragma unroll 1
  for (int block = squares.chunks - 1; block >= 0; --block) {
    Chunk x;
    Chunk product = {};
    entries.load(block, x);
#pragma unroll 1
    for (int chunk = block; chunk < squares.chunks; ++chunk) {
      set_left(x);
      entries.load(chunk + 1 < squares.chunks ? chunk + 1 : block, x);
      add_product(product);
    }
    set_left(product);
    Chunk weights = {};
    add_product(weights);
    set_left(weights);
#pragma unroll 1
    for (int chunk = block; chunk < squares.chunks; ++chunk) {
      Chunk updated = {};
      add_product(updated);
#pragma unroll
      for (int k = 0; k < fragments; ++k) updated[k] = updated[k] + x[k];
      if (chunk + 1 < squares.chunks) entries.load(chunk + 1, x);
      entries.store(chunk, updated);
    }
  }
}

template <class T, int capability>
bool try_with(const CudaContext& context, const Reflectors<T>& reflectors, Index count, Packed<T> vectors,
              T* work) {
  using Product = SquareProduct<T, capability>;
  if (sizeof(SquareRing<Product>) > static_cast<std::size_t>(context.limits().shared_memory)) return false;
  const Squares squares{static_cast<int>(ceil_div(vectors.rows, side))};
  static_assert(Squares{3}.count() * sizeof(typename Product::Right) ==
                transform_back_squares<T>(3 * side) * sizeof(T));
  auto* const all = reinterpret_cast<typename Product::Right*>(work);
  launch(context, lay_out_kernel<T, Product>, {count * squares.chunks, threads}, reflectors, squares, all);
  launch(context, apply_kernel<T, Product>,
         {count * ceil_div(vectors.cols, warps * fragment_rows<T>), threads, sizeof(SquareRing<Product>)},
         squares, all, vectors, context.fault());
  return true;
}

}  // namespace

template <class T>
bool try_tensor_transform_back(const CudaContext& context, const Reflectors<T>& reflectors, Index count,
                               Packed<T> vectors, T* work) {
  const int capability = usable_capability(context);
  const auto attempt = capability >= 90 ? try_with<Native<T>, 90> : try_with<Native<T>, 80>;
  return capability >= 80 && attempt(context, as_native(reflectors), count, as_native(vectors),
                                     reinterpret_cast<Native<T>*>(work));
}

#define INSTANTIATE(T) \
  template bool try_tensor_transform_back<T>(const CudaContext&, const Reflectors<T>&, Index, Packed<T>, T*);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
