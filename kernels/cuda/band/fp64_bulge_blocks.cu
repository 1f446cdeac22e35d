// In double precision a block is I - Y V^H for 16 sweeps, which span 6 tiles of 8 rows. Bound by the tensor
// cores, a quarter of whose work is on the blocks' zero corners.
#include "kernels/cuda/band/bulge_blocks.hpp"
#include "kernels/cuda/band/bulge_window.cuh"

namespace eigentile::kernels {
namespace {

template <class T, int compute_capability>
struct WyBlocks {
  using ZTile = Fragment<double>;

  static constexpr int capability = compute_capability;
  static constexpr int side = ZTile::width;
  static constexpr int sweeps_per_block = 2 * side;
  static constexpr int block_rows = band_width + sweeps_per_block;
  static constexpr int tiles_per_block = block_rows / side;
  /// As many as the registers hold. The more sweeps to a group, the fewer passes over z.
  static constexpr int blocks_per_step = 6;
  static constexpr int forming_threads = 128;

  /// As z is transposed, these are conj(V) and -Y^T, for the block's first 8 sweeps and for its last. The
  /// first do not reach the last tile, and the last reach the first tile only through Y.
  struct Block {
    RightFactor<is_complex<T>> first_v[tiles_per_block - 1];
    RightFactor<is_complex<T>> last_v[tiles_per_block - 1];
    RightFactor<is_complex<T>> first_y[tiles_per_block - 1];
    RightFactor<is_complex<T>> last_y[tiles_per_block];
  };

  __device__ static void form(Tile<const T> reflectors, Block& block) {
    constexpr int width = sweeps_per_block;
    struct Shared {
      T v[width][block_rows + 1];
      T y[width][block_rows + 1];
      T gram[width][width];
      T taus[width];
    };
    auto& shared = shared_instance<Shared>();
    const int j = threadIdx.x / side;
    const int k = threadIdx.x % side;
    static_assert(forming_threads == width * side);

#pragma unroll
    for (int tile = 0; tile < tiles_per_block; ++tile) {
      const int i = tile * side + k;
      const bool exists = j < reflectors.cols && i >= j && i < j + band_width && i < reflectors.rows;
      const T entry = exists ? reflectors(i, j) : T{};
      if (i == j) shared.taus[j] = entry;
      shared.v[j][i] = i == j ? T(1) : entry;
    }
    __syncthreads();
    for (int earlier = k; earlier < j; earlier += side) {
      T product{};
#pragma unroll 8
      for (int i = j; i < j + band_width; ++i) product += conjugate(shared.v[earlier][i]) * shared.v[j][i];
      shared.gram[j][earlier] = product;
    }
    __syncthreads();
    if (const int i = threadIdx.x; i < block_rows) {
      T y[width];
#pragma unroll
      for (int later = 0; later < width; ++later) {
        T sum = shared.v[later][i];
#pragma unroll
        for (int earlier = 0; earlier < later; ++earlier) sum -= y[earlier] * shared.gram[later][earlier];
        shared.y[later][i] = y[later] = shared.taus[later] * sum;
      }
    }
    __syncthreads();
    for (int tile = warp_id(); tile < tiles_per_block; tile += forming_threads / warp_size) {
      const auto set = [&](RightFactor<is_complex<T>>* v, RightFactor<is_complex<T>>* y, int first) {
        if (v != nullptr)
          v->set([&](int i, int sweep) { return conjugate(shared.v[first + sweep][tile * side + i]); });
        y->set([&](int sweep, int i) { return -shared.y[first + sweep][tile * side + i]; });
      };
      if (tile < tiles_per_block - 1) set(block.first_v + tile, block.first_y + tile, 0);
      set(tile > 0 ? block.last_v + tile - 1 : nullptr, block.last_y + tile, side);
    }
  }

  __device__ explicit WyBlocks(const ZTile*) {}

  __device__ __forceinline__ void apply(const Block& block, ZTile* tiles) const {
    constexpr int parts = is_complex<T> ? 2 : 1;
    const auto add = [](ZTile& sum, const ZTile& a, const RightFactor<is_complex<T>>& b, int part) {
      Fp64Sum<capability>::add_product(sum, a, b.parts[part][lane_id()]);
    };
    // The products with V's real parts, and with its imaginary ones.
    ZTile first[parts] = {};
    ZTile last[parts] = {};
#pragma unroll
    for (int tile = 0; tile < tiles_per_block; ++tile) {
#pragma unroll
      for (int part = 0; part < parts; ++part) {
        if (tile < tiles_per_block - 1) add(first[part], tiles[tile], block.first_v[tile], part);
        if (tile > 0) add(last[part], tiles[tile], block.last_v[tile - 1], part);
      }
    }
    const auto update = [&](const ZTile* sums, const RightFactor<is_complex<T>>* y, int count) {
      ZTile product = is_complex<T> ? sums[0] + sums[parts - 1].times_i() : sums[0];
#pragma unroll
      for (int part = 0; part < parts; ++part, product = product.times_i()) {
#pragma unroll
        for (int tile = 0; tile < count; ++tile) add(tiles[tile], product, y[tile], part);
      }
    };
    update(first, block.first_y, tiles_per_block - 1);
    update(last, block.last_y, tiles_per_block);
  }
};

}  // namespace

template <class T>
bool try_fp64_bulge_blocks(const CudaContext& context, ConstTile<T> reflectors, Tile<T> z) {
  return context.limits().has_fast_fp64 &&
         bulge_window::try_apply_by<WyBlocks>(context, native(reflectors), native(z));
}

#define INSTANTIATE(T) template bool try_fp64_bulge_blocks<T>(const CudaContext&, ConstTile<T>, Tile<T>);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigentile::kernels
