// Applies the bulge chase's reflectors to z in blocks, each the same step of some consecutive sweeps.
//
// One kernel forms the blocks of some groups of sweeps. In the other, a warp takes a few columns of z and one
// group. It slides a window of registers down through the columns, a chunk of 32 rows for each step, while
// the blocks stream through shared memory. The warps of the next group may follow a few steps behind.
//
// A Method says what a block is. The window holds z transposed, as fragments of 8 of its rows. It has
//   Block, sweeps_per_block, blocks_per_step, capability: the types and sizes;
//   form(reflectors, block), for `forming_threads` threads: the reflectors begin at the block's corner;
//   Method(window), at the start of each step, and apply(block, fragments).
#pragma once

#include "kernels/band/band.hpp"
#include "kernels/cuda/pipeline.cuh"
#include "kernels/cuda/tensor/fragment.cuh"

namespace eigentile::kernels::bulge_window {

inline constexpr int warps = 8;
inline constexpr int tiles_per_chunk = band_width / 8;

template <class Method>
inline constexpr int sweeps_per_group = Method::blocks_per_step * Method::sweeps_per_block;

/// Consecutive groups of sweeps, numbered from the last, which is the first to be applied.
struct Groups {
  int count;
  /// Of the longest, for which each has room.
  int most_steps;
  /// How often a warp tells the next group of its progress, which takes as long as a block. A power of two.
  int steps_per_release;
};

/// Writes each group's blocks in the order of their use: steps ascend, and within each the sweeps descend.
template <class T, class Method>
__global__ __launch_bounds__(Method::forming_threads) void form_blocks_kernel(
    MemberOffsets offsets, Groups groups, Tile<const T> reflectors, typename Method::Block* blocks) {
  offsets.apply(groups, reflectors, blocks);
  const int steps_before = blockIdx.x / Method::blocks_per_step;
  const int top = (groups.count - 1 - steps_before / groups.most_steps) * sweeps_per_group<Method>;
  const int step_row = steps_before % groups.most_steps * band_width;
  const int sweep =
      top + sweeps_per_group<Method> - (blockIdx.x % Method::blocks_per_step + 1) * Method::sweeps_per_block;
  if (top + step_row >= reflectors.rows) return;
  Method::form(
      reflectors.block(sweep + step_row, sweep, reflectors.rows - sweep - step_row, reflectors.cols - sweep),
      blocks[blockIdx.x]);
}

/// 32 rows of a warp's columns, on their way between z and the window. Here a lane can take a row, so that
/// its accesses to z coalesce.
template <class T>
class Chunk {
 public:
  /// Starts to copy it. What lies outside z is zero.
  __device__ __forceinline__ void fetch(Tile<T> z, int chunk) {
    for_entries(z, chunk, [](T& own, const T* entry, bool exists) { copy_entry_async(own, entry, exists); });
  }

  __device__ __forceinline__ void store(Tile<T> z, int chunk) {
    for_entries(z, chunk, [](const T& own, T* entry, bool exists) {
      if (exists) *entry = own;
    });
  }

  __device__ Fragment<Real<T>> get(int tile) const {
    return fragment_of<T>([&](int j, int i) { return columns_[j][tile * 8 + i]; });
  }

  __device__ void put(int tile, const Fragment<Real<T>>& x) {
    for_entries_of<T>(x, [&](int j, int i, T entry) { columns_[j][tile * 8 + i] = entry; });
  }

 private:
  template <class Action>
  __device__ __forceinline__ void for_entries(Tile<T> z, int chunk, Action action) {
    const int i = chunk * band_width + lane_id();
    const int cols = i < z.rows ? static_cast<int>(z.cols) : 0;
    T* entry = &z(i, 0);
    __syncwarp();
#pragma unroll
    for (int j = 0; j < fragment_rows<T>; ++j, entry += z.ld) action(columns_[j][lane_id()], entry, j < cols);
    __syncwarp();
  }

  alignas(16) T columns_[fragment_rows<T>][band_width + (sizeof(T) > 8 ? 1 : 8)];
};

template <class T, class Method>
struct Shared {
  using Block = Method::Block;
  static constexpr bool on_hopper = Method::capability >= 90;
  static constexpr int slots = std::clamp<int>((on_hopper ? 128 << 10 : 64 << 10) / sizeof(Block), 3, 8);

  Ring<Block, slots, warps, on_hopper> ring;
  Chunk<T> chunks[warps];
  int ticket;
};

/// `counters` are zero. The first hands out tickets, and each of the others counts a warp's finished chunks.
/// A block of threads waits only for one with an earlier ticket, which has therefore begun.
template <class T, class Method>
__global__ __launch_bounds__(warps* warp_size,
                             1) void apply_blocks_kernel(MemberOffsets offsets, Groups groups,
                                                         const typename Method::Block* blocks, Tile<T> z,
                                                         int* counters, Fault* fault) {
  offsets.apply(groups, blocks, z, counters, fault);
  constexpr int kept_chunks = sweeps_per_group<Method> / band_width;
  constexpr int kept_tiles = kept_chunks * tiles_per_chunk;
  auto& shared = *dynamic_shared<Shared<T, Method>>();
  if (threadIdx.x == 0) shared.ticket = atomicAdd(counters, 1);
  __syncthreads();
  const int ticket = from_lane(shared.ticket, 0);
  const int across = gridDim.x / groups.count;
  const int group = ticket / across;
  const int top = (groups.count - 1 - group) * sweeps_per_group<Method>;
  const int first_column = (ticket % across * warps + warp_id()) * fragment_rows<T>;
  const int steps = static_cast<int>(ceil_div(z.rows - top, band_width));
  z = z.block(top, first_column, z.rows - top, z.cols - first_column);
  blocks += Index{group} * groups.most_steps * Method::blocks_per_step;
  int* const finished = counters + 1 + ticket * warps + warp_id();

  SpinLimit spin_limit(fault);
  const auto source = [&](unsigned number) {
    return number < steps * Method::blocks_per_step ? blocks + number : nullptr;
  };
  shared.ring.open(source, spin_limit);
  Chunk<T>& chunk = shared.chunks[warp_id()];
  // The group before begins `kept_chunks` further down.
  int ready = group == 0 ? steps : kept_chunks;
  const auto fetch_chunk = [&](int number) {
    if (number < steps && __any_sync(all_lanes, number >= ready)) {
      spin_limit.wait_together(
          [&] { return number < (ready = kept_chunks + load_acquire(finished - across * warps)); });
    }
    chunk.fetch(z, number);
    __pipeline_commit();
  };
  Fragment<Real<T>> window[kept_tiles + tiles_per_chunk] = {};
  // The fetched chunk enters at the bottom, and the top one takes its place in shared memory.
  const auto slide = [&] {
    __pipeline_wait_prior(0);
    __syncwarp();
#pragma unroll
    for (int tile = 0; tile < tiles_per_chunk; ++tile) {
      const Fragment<Real<T>> incoming = chunk.get(tile);
      chunk.put(tile, window[tile]);
#pragma unroll
      for (int k = tile; k < kept_tiles; k += tiles_per_chunk) window[k] = window[k + tiles_per_chunk];
      window[kept_tiles + tile] = incoming;
    }
  };
#pragma unroll 1
  for (int number = 0; number <= kept_chunks; ++number) {
    fetch_chunk(number);
    slide();
  }

#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const Method method(window);
#pragma unroll
    for (int k = 0; k < Method::blocks_per_step; ++k) {
      const unsigned number = step * Method::blocks_per_step + k;
      if (k == 0) fetch_chunk(step + kept_chunks + 1);
      method.apply(shared.ring.acquire(number, source, spin_limit),
                   window + kept_tiles - (k + 1) * Method::sweeps_per_block / 8);
      shared.ring.release(number);
    }
    // Before this step's stores, for which the release would wait.
    if ((step & (groups.steps_per_release - 1)) == 0 && lane_id() == 0) store_release(finished, step);
    slide();
    chunk.store(z, step);
  }
  if (lane_id() == 0) store_release(finished, steps);
}

/// False, with nothing queued, if memory is short.
template <class T, class Method>
bool try_apply(const CudaContext& context, Tile<const T> reflectors, Tile<T> z) {
  using Block = Method::Block;
  constexpr Index step_bytes = Method::blocks_per_step * sizeof(Block);
  constexpr Index little_memory = 8 << 20;
  constexpr Index plenty_of_memory = 64 << 20;
  const GpuLimits limits = context.limits();
  // If both z and the reflectors are narrow, it may be for lack of memory.
  const Index held = std::max<Index>(z.rows * std::max(z.cols, reflectors.cols) * sizeof(T), little_memory);
  const Index most_steps = ceil_div(z.rows, band_width);
  if (most_steps * step_bytes > held ||
      sizeof(Shared<T, Method>) > static_cast<std::size_t>(limits.shared_memory))
    return false;

  const Index all_groups = ceil_div(reflectors.cols, sweeps_per_group<Method>);
  const Index room = std::min(std::max(std::clamp(plenty_of_memory, held / 2, held) / step_bytes, most_steps),
                              all_groups * most_steps);
  Block* const blocks = context.scratch<Block>(room * Method::blocks_per_step).data;
  const Index across = ceil_div(z.cols, warps * fragment_rows<T>);
  int* counters = zeroed_scratch<int>(context, all_groups * (1 + across * warps));
  // The more groups run at once, the closer each follows the one before.
  const int steps_per_release =
      across > limits.multiprocessors / 3 ? 8 : (across > limits.multiprocessors / 6 ? 2 : 1);
  const auto steps_of = [&](Index group) {
    return ceil_div(z.rows - group * sweeps_per_group<Method>, band_width);
  };
  for (Index end = all_groups; end > 0;) {
    Index begin = end - 1;
    while (begin > 0 && (end - begin + 1) * steps_of(begin - 1) <= room) --begin;
    const Groups groups{static_cast<int>(end - begin), static_cast<int>(steps_of(begin)), steps_per_release};
    const Index first = begin * sweeps_per_group<Method>;
    launch(context, form_blocks_kernel<T, Method>,
           {groups.count * groups.most_steps * Method::blocks_per_step, Method::forming_threads}, groups,
           reflectors.block(first, first, z.rows - first, reflectors.cols - first), blocks);
    launch(context, apply_blocks_kernel<T, Method>,
           {groups.count * across, warps * warp_size, sizeof(Shared<T, Method>)}, groups, blocks,
           z.block(first, 0, z.rows - first, z.cols), counters, context.fault());
    counters += groups.count * (1 + across * warps);
    end = begin;
  }
  return true;
}

/// With the instructions of the newest compute capability that the GPU has, and has the shared memory for.
template <template <class, int> class Method, class T>
bool try_apply_by(const CudaContext& context, Tile<const T> reflectors, Tile<T> z) {
  const int capability = usable_capability(context);
  return (capability >= 90 && try_apply<T, Method<T, 90>>(context, reflectors, z)) ||
         (capability >= 80 && try_apply<T, Method<T, 80>>(context, reflectors, z));
}

}  // namespace eigentile::kernels::bulge_window
