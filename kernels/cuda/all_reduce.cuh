// Sums of arrays over the blocks of a cooperative kernel, in a fixed order.
#pragma once

#include "kernels/cuda/exchange.cuh"

namespace eigentile::kernels {

/// Each block adds up its own part of the entries for all, so a sum takes two trips through L2. One block may
/// broadcast a second array on the way. All `threads` threads of all blocks make the same calls.
template <class T, int threads>
class AllReduce {
 public:
  static constexpr Index slot_count(Index blocks, Index most_entries) { return (blocks + 3) * most_entries; }

  /// `shares` is shared memory for an entry from each thread.
  __device__ AllReduce(TaggedValue<T>* slots, int most_entries, unsigned rounds_used, T* shares, Fault* fault)
      : slots_(slots),
        most_entries_(most_entries),
        round_(rounds_used + 1),
        shares_(shares),
        spin_limit_(fault) {}

  /// For one block, before `sum`.
  template <class Entry>
  __device__ void broadcast(int count, Entry entry) {
#pragma unroll 4
    for (int k = threadIdx.x; k < count; k += threads) broadcast_slots()[k].send(entry(k), round_);
  }

  /// Replaces each `entry(k)` by its sum, and sets `received(k)` to what was broadcast. Has barriers at both
  /// ends.
  template <class Entry, class Received>
  __device__ __forceinline__ void sum(int count, Entry entry, int broadcast_count, Received received) {
    const int blocks = gridDim.x;
    TaggedValue<T>* const totals = array(blocks);
    __syncthreads();
#pragma unroll 4
    for (int k = threadIdx.x; k < count; k += threads) array(blockIdx.x)[k].send(entry(k), round_);

    // `across` threads take neighbouring entries, and the others the same entries from other blocks.
    const int part = static_cast<int>(ceil_div(count, blocks));
    const int across = min(1 << (32 - __clz(part - 1)), threads);
    const int slices = threads / across;
    const int end = min((blockIdx.x + 1) * part, count);
#pragma unroll 1
    for (int first = blockIdx.x * part; first < end; first += across) {
      const int k = first + threadIdx.x % across;
      T share{};
      if (k < end)
        receive(slots_ + k, most_entries_, threadIdx.x / across, slices, blocks,
                [&](int, T x) { share += x; });
      shares_[threadIdx.x] = share;
      __syncthreads();
      if (threadIdx.x < across && k < end) {
#pragma unroll 8
        for (int slice = 1; slice < slices; ++slice) share += shares_[slice * across + threadIdx.x];
        totals[k].send(share, round_);
      }
      __syncthreads();
    }
    receive(broadcast_slots(), 1, threadIdx.x, threads, broadcast_count,
            [&](int k, T x) { received(k) = x; });
    receive(totals, 1, threadIdx.x, threads, count, [&](int k, T x) { entry(k) = x; });
    ++round_;
    __syncthreads();
  }

  /// After it, every block sees what any has written before. `spare` is an entry in shared memory.
  __device__ void barrier(T& spare) {
    const auto entry = [&](int) -> T& { return spare; };
    __threadfence();
    sum(1, entry, 0, entry);
    __threadfence();
  }

 private:
  __device__ TaggedValue<T>* array(int number) const { return slots_ + number * most_entries_; }
  /// The sender may be a round ahead of a receiver.
  __device__ TaggedValue<T>* broadcast_slots() const { return array(gridDim.x + 1 + round_ % 2); }

  /// Calls `take(k, value)` for every `step`th k from `first` to `end`, whose slots lie `stride` apart.
  template <class Take>
  __device__ __forceinline__ void receive(const TaggedValue<T>* slots, int stride, int first, int step,
                                          int end, Take take) {
    constexpr int at_once = sizeof(T) > 8 ? 4 : 8;
#pragma unroll 1
    for (; first < end; first += at_once * step) {
      TaggedValue<T> fetched[at_once];
      spin_limit_.wait_until([&] {
      // Past the end the first is fetched again, as loads under a condition would wait for each other.
#pragma unroll
        for (int k = 0; k < at_once; ++k)
          fetched[k] = slots[(first + k * step < end ? first + k * step : first) * stride].fetch();
        bool complete = true;
#pragma unroll
        for (int k = 0; k < at_once; ++k) complete &= fetched[k].is_from(round_);
        return complete;
      });
#pragma unroll
      for (int k = 0; k < at_once; ++k) {
        if (first + k * step < end) take(first + k * step, fetched[k].value());
      }
    }
  }

  TaggedValue<T>* const slots_;
  const int most_entries_;
  unsigned round_;
  T* const shares_;
  SpinLimit spin_limit_;
};

}  // namespace eigentile::kernels
