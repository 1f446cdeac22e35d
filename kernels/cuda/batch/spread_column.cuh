// A column in the registers of a few neighbouring lanes, and the Householder steps on it.
//
// Registers cannot be indexed at run time. So the rows form eight segments, each step is compiled once for
// every segment that its reflector may begin in, and it skips those above. The column ends with the last
// segment, so that its length decides the time, and not the capacity.
#pragma once

#include "kernels/batch/qr_method.hpp"
#include "kernels/cuda/batch/team.cuh"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels::batch {

/// Which lane holds which rows. Within a segment, each lane has a run of them.
template <class T>
struct Spread {
  static constexpr int entries = column_entries_in_lane<T>;
  static constexpr int segments = 8;
  static constexpr int run = entries / segments;

  int lane_bits;
  int lanes;
  /// The unused places before row zero.
  int padding;

  explicit Spread(Index rows)
      : lane_bits(std::bit_width(static_cast<unsigned>((rows - 1) / entries))),
        lanes(1 << lane_bits),
        padding(static_cast<int>(entries * lanes - rows)) {}

  constexpr int first_row(int segment) const { return segment * run * lanes - padding; }
  constexpr int segment_of(int row) const { return (row + padding) / run >> lane_bits; }
  constexpr int lane_of(int row) const { return (row + padding) / run & (lanes - 1); }
  constexpr int entry_of(int row) const { return segment_of(row) * run + (row + padding) % run; }

  __device__ int lane() const { return threadIdx.x & (lanes - 1); }
  /// A row's distance from the start of this lane's run in a segment.
  __device__ int into_run(int segment, int row) const { return row - first_row(segment) - lane() * run; }
  /// How many of this lane's entries lie above a row.
  __device__ int entries_above(int row) const {
    return segment_of(row) * run + min(max(into_run(segment_of(row), row), 0), run);
  }

  /// Over the lanes of a column. For a whole warp.
  template <class X>
  __device__ X sum(X x) const {
#pragma unroll
    for (int mask = 1; mask < warp_size; mask *= 2) {
      if (mask >= lanes) break;
      x += from_partner(x, mask);
    }
    return x;
  }

  /// Calls `step(segment, row)` for a range of rows, with the row's segment as a constant.
  template <bool backwards = false, int turn = 0, class Step>
  __device__ __forceinline__ void for_rows(int begin, int end, Step step) const {
    if constexpr (turn < segments) {
      constexpr int segment = backwards ? segments - 1 - turn : turn;
      const int low = max(begin, first_row(segment));
      const int high = min(end, first_row(segment + 1));
#pragma unroll 1
      for (int k = 0; k < high - low; ++k)
        step(std::integral_constant<int, segment>(), backwards ? high - 1 - k : low + k);
      for_rows<backwards, turn + 1>(begin, end, step);
    }
  }
};

/// One lane's part of a reflector in shared memory, with the leading zeros and one written out. The odd
/// number of 16-byte words keeps neighbours out of each other's banks.
template <class T>
struct alignas(16) Share {
  T at[Spread<T>::entries];
  T tau;
};

template <class T>
struct SpreadColumn {
  static constexpr int entries = Spread<T>::entries;
  static constexpr int run = Spread<T>::run;

  const Spread<T> spread;
  T at[entries];

  /// Scales the column by a power of two of its own, which changes nothing but that column of R.
  __device__ __forceinline__ Loaded load(const View<const T>& member, int column) {
    const int unused = column < member.cols ? spread.entries_above(0) : entries;
    const T* next = member.data + column * member.col_stride - spread.into_run(0, 0) * member.row_stride;
    const Index to_next_run = ((spread.lanes - 1) * run + 1) * member.row_stride;
    Real<T> largest = 0;
#pragma unroll
    for (int e = 0; e < entries; ++e) {
      const T x = e >= unused ? *next : T{};
      next += (e + 1) % run == 0 ? to_next_run : member.row_stride;
      at[e] = member.conjugated ? conjugate(x) : x;
      largest = std::fmax(largest, size_of(x));
    }
    for (int mask = 1; mask < spread.lanes; mask *= 2)
      largest = std::fmax(largest, from_partner(largest, mask));
    const Loaded loaded = Loaded::to_column_exponent(largest);
    const auto scaled = scaling_by<T>(-loaded.exponent);
#pragma unroll
    for (T& x : at) x = scaled(x);
    return loaded;
  }

  /// If `chosen`, writes the reflector that clears the column below row j, and keeps the new entry of that
  /// row. For a whole warp.
  template <int segment>
  __device__ __forceinline__ void make_reflector(int j, bool chosen, Share<T>& v) {
    constexpr int first = segment * run;
    const int diagonal = spread.into_run(segment, j);
    const auto below = [&](int e) { return e >= first + run || e - first > diagonal; };
    const auto on_diagonal = [&](int e) { return e < first + run && e - first == diagonal; };
    T head{};
    Real<T> tails[2]{};
#pragma unroll
    for (int e = first; e < entries; ++e) {
      if (on_diagonal(e)) head = at[e];
      if (below(e)) tails[e % 2] += squared_magnitude(at[e]);
    }
    head = from_lane(head, lane_id() - spread.lane() + spread.lane_of(j));
    const Real<T> tail = spread.sum(tails[0] + tails[1]);
    if (!chosen) return;
    const Reflector<T> h = kernels::make_reflector(head, tail);
    v.tau = h.tau;
#pragma unroll
    for (int e = first; e < entries; ++e) {
      v.at[e] = below(e) ? at[e] * h.scale : T(on_diagonal(e) ? 1 : 0);
      if (on_diagonal(e)) at[e] = h.beta;
    }
  }

  /// Multiplies by I - tau v v^H. For a whole warp.
  template <int segment>
  __device__ __forceinline__ void reflect(const Share<T>& v, T tau) {
    T held[entries];
    T products[2]{};
#pragma unroll
    for (int e = segment * run; e < entries; ++e) {
      held[e] = v.at[e];
      products[e % 2] += conjugate(held[e]) * at[e];
    }
    const T product = tau * spread.sum(products[0] + products[1]);
#pragma unroll
    for (int e = segment * run; e < entries; ++e) at[e] -= held[e] * product;
  }

  /// A warp's columns become those of `target` from `first` on. They pass through its own `shares`, where
  /// the lanes turn into rows, since scattered stores are slow.
  template <class Entry>
  __device__ __forceinline__ void store(Share<T>* shares, Slab<T> target, int first, Entry entry) const {
#pragma unroll
    for (int e = 0; e < entries; ++e) shares[lane_id()].at[e] = entry(e);
    __syncwarp();
    const int columns = min(warp_size >> spread.lane_bits, target.cols - first);
    for (int row = lane_id(); row < target.rows; row += warp_size) {
      const int lane = spread.lane_of(row);
      const int e = spread.entry_of(row);
#pragma unroll 4
      for (int j = 0; j < columns; ++j) target(row, first + j) = shares[j * spread.lanes + lane].at[e];
    }
  }
};

}  // namespace eigentile::kernels::batch
