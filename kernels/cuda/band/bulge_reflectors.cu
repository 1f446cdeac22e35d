// Applies the bulge chase's reflectors one by one, where bulge_window.cuh does not suit.
//
// A block takes 32 columns of z, one to a lane. The same step of 32 consecutive sweeps acts on two chunks
// of 32 rows; a lane slides a window of 32 registers up through them, one row per reflector. The block's
// warps take consecutive groups of sweeps, each two chunks behind the one before, so a chunk is fetched
// once for all of them into a ring in shared memory. Bound by the broadcast of the reflectors from there.
#include "kernels/band/band.hpp"
#include "kernels/cuda/band/bulge_blocks.hpp"
#include "kernels/cuda/warp.cuh"

namespace eigentile::kernels {
namespace {

constexpr int side = band_width;
constexpr int max_warps = 8;

template <class T>
struct Chunk {
  T rows[side][side + 1];
};

template <class T>
struct alignas(16) Staircase {
  /// Reflector j acts on rows j to j + 31 of the two chunks, and has its tau in place of its leading one.
  T reflectors[side][side];
};

template <class T>
__device__ void apply_staircase(const Staircase<T>& staircase, Chunk<T>& upper, Chunk<T>& lower) {
  const auto entry = [&](int row) -> T& { return (row < side ? upper : lower).rows[row % side][lane_id()]; };
  T window[side];
#pragma unroll
  for (int row = side; row < 2 * side - 1; ++row) window[row % side] = entry(row);
#pragma unroll
  for (int j = side - 1; j >= 0; --j) {
    const T* v = staircase.reflectors[j];
    window[j] = entry(j);
    T dots[4] = {window[j]};
#pragma unroll
    for (int i = 1; i < side; ++i) dots[i % 4] += conjugate(v[i]) * window[(j + i) % side];
    const T multiple = v[0] * ((dots[0] + dots[1]) + (dots[2] + dots[3]));
    window[j] -= multiple;
    // Makes the compiler load v again: in the widest type it would spill to keep it.
    if constexpr (sizeof(T) > 8) __syncwarp();
#pragma unroll
    for (int i = 1; i < side; ++i) window[(j + i) % side] -= v[i] * multiple;
    entry(j + side - 1) = window[(j + side - 1) % side];
  }
#pragma unroll
  for (int row = 0; row < side - 1; ++row) entry(row) = window[row];
}

template <class T>
__global__ __launch_bounds__(max_warps* warp_size) void apply_kernel(MemberOffsets offsets,
                                                                     Tile<const T> reflectors, Tile<T> z) {
  offsets.apply(reflectors, z);
  const int warps = blockDim.x / warp_size;
  auto* staircases = dynamic_shared<Staircase<T>>();
  auto* ring = reinterpret_cast<Chunk<T>*>(staircases + warps);
  const auto chunk_at = [&](int chunk) -> Chunk<T>& { return ring[chunk % (2 * warps)]; };

  const Index first_column = static_cast<Index>(blockIdx.x) * side;
  const int columns = static_cast<int>(std::min<Index>(side, z.cols - first_column));
  const int chunks = static_cast<int>(ceil_div(z.rows, side));
  const auto row_of = [&](int chunk) { return static_cast<Index>(chunk) * side + lane_id(); };

  for (int lead_group = static_cast<int>(ceil_div(reflectors.cols, side)) - 1; lead_group >= 0;
       lead_group -= warps) {
    const int group = lead_group - warp_id();
    const int first_chunk = max(lead_group - warps + 1, 0);
    // `incoming` takes the place of the chunk that the last warp is done with.
    for (int incoming = first_chunk; incoming < chunks + 2 * warps; ++incoming) {
      const int outgoing = incoming - 2 * warps;
      const bool stores = outgoing >= first_chunk && row_of(outgoing) < z.rows;
      const bool loads = row_of(incoming) < z.rows;
      const int chunk = incoming - 1 - 2 * warp_id();
      const bool works = group >= 0 && chunk >= group && chunk < chunks;

      if (works) {
#pragma unroll
        for (int j = 0; j < side; ++j) {
          const Index sweep = static_cast<Index>(group) * side + j;
          const bool exists = sweep < reflectors.cols && row_of(chunk) + j < z.rows;
          staircases[warp_id()].reflectors[j][lane_id()] =
              exists ? reflectors(row_of(chunk) + j, sweep) : T{};
        }
      }
      for (int first = warp_id(); first < side; first += 4 * warps) {
        T fetched[4];
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          const int column = first + k * warps;
          fetched[k] = loads && column < columns ? z(row_of(incoming), first_column + column) : T{};
        }
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          const int column = first + k * warps;
          if (column >= side) break;
          T& slot = chunk_at(incoming).rows[lane_id()][column];
          if (stores && column < columns) z(row_of(outgoing), first_column + column) = slot;
          slot = fetched[k];
        }
      }
      __syncthreads();
      if (works) apply_staircase(staircases[warp_id()], chunk_at(chunk), chunk_at(chunk + 1));
      __syncthreads();
    }
  }
}

}  // namespace

template <class T>
void apply_bulge_reflectors(const CudaContext& context, ConstTile<T> reflectors, Tile<T> z) {
  if (z.empty()) return;
  if constexpr (std::same_as<Real<T>, float>) {
    if (try_fp32_bulge_blocks(context, reflectors, z)) return;
  } else {
    if (try_fp64_bulge_blocks(context, reflectors, z)) return;
  }
  const GpuLimits limits = context.limits();
  const Index blocks = ceil_div(z.cols, side);
  const Index bytes_per_warp = sizeof(Staircase<Native<T>>) + 2 * sizeof(Chunk<Native<T>>);
  // Two blocks on a multiprocessor hide each other's fetches, if there are blocks enough.
  const Index bytes_per_block =
      blocks > limits.multiprocessors ? limits.shared_memory / 2 - 1024 : limits.shared_memory;
  const Index warps = std::clamp<Index>(bytes_per_block / bytes_per_warp, 1, max_warps);
  launch(context, apply_kernel<Native<T>>,
         {blocks, static_cast<int>(warps) * warp_size, static_cast<std::size_t>(warps * bytes_per_warp)},
         native(reflectors), native(z));
}

#define INSTANTIATE(T) template void apply_bulge_reflectors<T>(const CudaContext&, ConstTile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
