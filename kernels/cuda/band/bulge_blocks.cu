// Applies the bulge chase's reflectors in blocks I - Y V^H on tensor cores, in double precision for every
// type.
//
// A block is the same step of 8 consecutive sweeps, which spans 5 tiles of 8 rows. One kernel forms the
// blocks of a group of sweeps. In the other, a warp takes a few columns of z and slides a window of registers
// down through them, 32 rows for each step of the group, while the blocks stream through shared memory.
// Bound by the tensor cores, a fifth of whose work is on the blocks' zero corners.
#include "kernels/band/band.hpp"
#include "kernels/cuda/band/bulge_blocks.hpp"
#include "kernels/cuda/band/tensor_cores.cuh"
#include "kernels/cuda/bulk_copy.cuh"

namespace eigentile::kernels {
namespace {

constexpr int side = Fragment::width;
constexpr int tiles_per_step = band_width / side;
constexpr int tiles_per_block = tiles_per_step + 1;
constexpr int block_rows = tiles_per_block * side;
constexpr int least_warps = 4;
constexpr int most_warps = 8;

/// Both as many as the registers hold. The more sweeps to a group, the fewer passes over z.
template <class T>
constexpr int blocks_per_step = is_complex<T> ? 8 : 12;
template <class T>
constexpr int columns_per_warp = is_complex<T> ? 8 : 16;

/// The window holds z transposed, so these are conj(V) and -Y^T.
template <class T>
struct Block {
  RightFactor<is_complex<T>> v[tiles_per_block];
  RightFactor<is_complex<T>> y[tiles_per_block];
};

/// What is fetched between two barriers. Shared memory holds one step's.
constexpr int parcels_per_step = 4;
template <class T>
struct Parcel {
  static constexpr int size = blocks_per_step<T> / parcels_per_step;
  Block<T> blocks[size];
};

/// Writes the blocks in the order of their use: steps ascend, and within each the sweeps descend.
template <class T>
__global__ void form_blocks_kernel(Tile<const T> reflectors, Block<T>* blocks) {
  using W = Wide<T>;
  struct Shared {
    W v[side][block_rows + 1];
    W y[side][block_rows + 1];
    W gram[side][side];
    W taus[side];
  };
  auto& shared = shared_instance<Shared>();
  const int first_sweep = (blocks_per_step<T> - 1 - blockIdx.x % blocks_per_step<T>)*side;
  const Index first_row = first_sweep + blockIdx.x / blocks_per_step<T> * band_width;
  const int j = threadIdx.x / side;
  const int k = threadIdx.x % side;

#pragma unroll
  for (int tile = 0; tile < tiles_per_block; ++tile) {
    const int i = tile * side + k;
    const bool exists =
        first_sweep + j < reflectors.cols && i >= j && i < j + band_width && first_row + i < reflectors.rows;
    const W entry = exists ? W(reflectors(first_row + i, first_sweep + j)) : W{};
    if (i == j) shared.taus[j] = entry;
    shared.v[j][i] = i == j ? W(1) : entry;
  }
  __syncthreads();
  W product{};
#pragma unroll 8
  for (int i = 0; i < block_rows; ++i) product += conjugate(shared.v[k][i]) * shared.v[j][i];
  shared.gram[j][k] = product;
  __syncthreads();
  if (const int i = threadIdx.x; i < block_rows) {
    W y[side];
#pragma unroll
    for (int later = 0; later < side; ++later) {
      W sum = shared.v[later][i];
#pragma unroll
      for (int earlier = 0; earlier < later; ++earlier) sum -= y[earlier] * shared.gram[later][earlier];
      shared.y[later][i] = y[later] = shared.taus[later] * sum;
    }
  }
  __syncthreads();
  Block<T>& block = blocks[blockIdx.x];
  for (int tile = warp_id(); tile < tiles_per_block; tile += side * side / warp_size) {
    block.v[tile].set([&](int i, int sweep) { return conjugate(shared.v[sweep][tile * side + i]); });
    block.y[tile].set([&](int sweep, int i) { return -shared.y[sweep][tile * side + i]; });
  }
}

/// A lane's entries of its warp's columns, tile by tile. Those outside z are zero.
template <class T>
class Columns {
 public:
  static constexpr int count = columns_per_warp<T> / side;
  /// Still in z's type, so that nothing waits for the loads.
  struct Loaded {
    T at[count][2];

    __device__ Fragment widened() const {
      if constexpr (is_complex<T>) {
        return {{at[0][0].real(), at[0][1].real()}, {at[0][0].imag(), at[0][1].imag()}};
      } else {
        return {{at[0][0], at[0][1]}, {at[1][0], at[1][1]}};
      }
    }
  };

  __device__ explicit Columns(Tile<T> z) {
#pragma unroll
    for (int c = 0; c < count; ++c) {
      const Index column = global_thread() / warp_size * columns_per_warp<T> + c * side + Fragment::row();
      first_[c] = &z(Fragment::first_column(), column);
      rows_[c] = column < z.cols ? static_cast<int>(z.rows) - Fragment::first_column() : 0;
    }
  }

  __device__ Loaded load(int tile) const {
    Loaded loaded;
    for_entries(tile, [&](int c, int e, T* entry, bool exists) { loaded.at[c][e] = exists ? *entry : T{}; });
    return loaded;
  }

  __device__ void store(int tile, const Fragment& x) const {
    for_entries(tile, [&](int c, int e, T* entry, bool exists) {
      const double upper = e == 0 ? x.upper.x : x.upper.y;
      const double lower = e == 0 ? x.lower.x : x.lower.y;
      if (exists) *entry = from_parts<T>(c == 0 ? upper : lower, lower);
    });
  }

 private:
  template <class Action>
  __device__ void for_entries(int tile, Action action) const {
#pragma unroll
    for (int c = 0; c < count; ++c) {
#pragma unroll
      for (int e = 0; e < 2; ++e) action(c, e, first_[c] + tile * side + e, tile * side + e < rows_[c]);
    }
  }

  T* first_[count];
  int rows_[count];
};

template <class T>
__device__ __forceinline__ void apply_block(const Block<T>& block, Fragment* tiles) {
  // Two sums, so that no product waits for the one before.
  Fragment sums[2] = {};
#pragma unroll
  for (int tile = tiles_per_block - 1; tile >= 0; --tile)
    block.v[tile].accumulate(tiles[tile], sums[tile % 2]);
  const Fragment product = sums[0] + sums[1];
#pragma unroll
  for (int tile = 0; tile < tiles_per_block; ++tile) block.y[tile].accumulate(product, tiles[tile]);
}

template <class T>
__global__ __launch_bounds__(most_warps* warp_size, 1) void apply_blocks_kernel(const Parcel<T>* parcels,
                                                                                int steps, Tile<T> z,
                                                                                Fault* fault) {
  constexpr int kept = blocks_per_step<T>;
  auto* const ring = dynamic_shared<BulkCopySlot<Parcel<T>>>();
  for (int slot = 0; threadIdx.x == 0 && slot < parcels_per_step; ++slot) {
    ring[slot].open();
    ring[slot].request(parcels + slot);
  }
  __syncthreads();

  SpinLimit spin_limit(fault);
  const Columns<T> columns(z);
  Fragment window[kept + tiles_per_step];
  typename Columns<T>::Loaded incoming[tiles_per_step];
#pragma unroll
  for (int tile = 0; tile < kept; ++tile) window[tile] = columns.load(tile).widened();
#pragma unroll
  for (int tile = 0; tile < tiles_per_step; ++tile) incoming[tile] = columns.load(kept + tile);

#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int tile = 0; tile < tiles_per_step; ++tile) {
      window[kept + tile] = incoming[tile].widened();
      incoming[tile] = columns.load((step + 1) * tiles_per_step + kept + tile);
    }
#pragma unroll
    for (int slot = 0; slot < parcels_per_step; ++slot) {
      spin_limit.wait_until([&] { return ring[slot].has_received(step); });
#pragma unroll
      for (int k = 0; k < Parcel<T>::size; ++k)
        apply_block(ring[slot].value.blocks[k], window + kept - 1 - (slot * Parcel<T>::size + k));
      __syncthreads();
      if (threadIdx.x == 0 && step + 1 < steps)
        ring[slot].request(parcels + (step + 1) * parcels_per_step + slot);
    }
#pragma unroll
    for (int tile = 0; tile < tiles_per_step; ++tile)
      columns.store(step * tiles_per_step + tile, window[tile]);
#pragma unroll
    for (int tile = 0; tile < kept; ++tile) window[tile] = window[tile + tiles_per_step];
  }
}

}  // namespace

template <class T>
bool try_bulge_blocks(const CudaContext& context, ConstTile<T> reflectors, Tile<T> z) {
  using N = Native<T>;
  constexpr Index step_bytes = parcels_per_step * sizeof(BulkCopySlot<Parcel<N>>);
  constexpr Index little_memory = 1 << 20;
  const GpuLimits limits = context.limits();
  // A narrow z may be so for lack of memory.
  const Index most_steps = ceil_div(z.rows, band_width);
  if (most_steps * step_bytes > std::max<Index>(z.rows * z.cols * sizeof(T), little_memory) ||
      step_bytes > limits.shared_memory || !has_tensor_cores<apply_blocks_kernel<N>>()) {
    return false;
  }

  Parcel<N>* parcels = context.scratch<Parcel<N>>(most_steps * parcels_per_step).data;
  const Index all_warps = ceil_div(z.cols, columns_per_warp<N>);
  const Index waves = ceil_div(all_warps, most_warps * limits.multiprocessors);
  const Index warps = std::max<Index>(ceil_div(all_warps, waves * limits.multiprocessors), least_warps);
  constexpr Index group = blocks_per_step<N> * side;
  for (Index first = (ceil_div(reflectors.cols, group) - 1) * group; first >= 0; first -= group) {
    const Index rows = z.rows - first;
    const Index steps = ceil_div(rows, band_width);
    launch(context, form_blocks_kernel<N>, {steps * blocks_per_step<N>, side * side},
           native(reflectors.block(first, first, rows, reflectors.cols - first)), parcels->blocks);
    launch(context, apply_blocks_kernel<N>,
           {ceil_div(all_warps, warps), static_cast<int>(warps) * warp_size, step_bytes}, parcels,
           static_cast<int>(steps), native(z.block(first, 0, rows, z.cols)), context.fault());
  }
  return true;
}

#define INSTANTIATE(T) template bool try_bulge_blocks<T>(const CudaContext&, ConstTile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
