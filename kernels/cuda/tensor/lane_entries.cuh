#pragma once

#include "kernels/cuda/tensor/fragment.cuh"

namespace eigentile::kernels {

/// A lane's entries of 32 columns of x = op(c), a chunk. Rows and columns are permuted so that those which
/// one lane holds are neighbours in memory, and one instruction moves several.
template <class T, Op op>
class LaneEntries {
 public:
  static constexpr int side = 32;
  static constexpr int fragments = side / 8;
  using Chunk = Fragment<Real<T>>[fragments];

  /// The row of the warp that a row of its fragments stands for.
  __device__ static int row_of(int i) { return op == Op::none && !is_complex<T> ? i % 8 * 2 + i / 8 : i; }
  /// The same for the columns of a chunk.
  __device__ static int column_of(int j) {
    return run == 4 ? j / 16 * 16 + j % 8 / 2 * 4 + j / 8 % 2 * 2 + j % 2 : j;
  }

  __device__ LaneEntries(Tile<T> c, int first_row) : ld_(c.ld) {
    const int i = first_row + row_of(Fragment<float>::row());
    const int j = column_of(Fragment<float>::first_column());
    const int rows = static_cast<int>(op == Op::none ? c.rows : c.cols);
    const int cols = static_cast<int>(op == Op::none ? c.cols : c.rows);
    first_ = op == Op::none ? &c(i, j) : &c(j, i);
    rows_ = rows - i;
    cols_ = cols - j;
    const bool is_aligned = (reinterpret_cast<std::uintptr_t>(c.data) | c.ld * sizeof(T)) % sizeof(Run) == 0;
    whole_chunks_ = is_aligned && first_row + fragment_rows<T> <= rows ? cols / side : 0;
  }

  __device__ __forceinline__ void load(int chunk, Chunk& x) const {
    const auto take = [&](int k, int place, T entry) {
      x[k].at[place] = real_part(entry);
      if constexpr (is_complex<T>) x[k].at[place + 2] = op == Op::none ? entry.imag() : -entry.imag();
    };
    if (chunk >= whole_chunks_)
      return for_entries(
          chunk, [&](int k, int place, T* entry, bool exists) { take(k, place, exists ? *entry : T{}); });
    for_runs(chunk, [&](int k, int place, Run* address) {
      const Run loaded = *address;
#pragma unroll
      for (int e = 0; e < run; ++e) take(k + e / 2, place + e % 2 * place_step, loaded.at[e]);
    });
  }

  __device__ __forceinline__ void store(int chunk, const Chunk& x) const {
    const auto value = [&](int k, int place) {
      return from_parts<T>(x[k].at[place], op == Op::none ? x[k].at[place | 2] : -x[k].at[place | 2]);
    };
    if (chunk >= whole_chunks_) {
      return for_entries(chunk, [&](int k, int place, T* entry, bool exists) {
        if (exists) *entry = value(k, place);
      });
    }
    for_runs(chunk, [&](int k, int place, Run* address) {
      Run stored;
#pragma unroll
      for (int e = 0; e < run; ++e) stored.at[e] = value(k + e / 2, place + e % 2 * place_step);
      *address = stored;
    });
  }

 private:
  static constexpr int run = op == Op::none ? (is_complex<T> ? 1 : 2) : 16 / sizeof(T);
  /// Within a fragment, from one entry of a run to the next.
  static constexpr int place_step = op == Op::none ? 2 : 1;

  struct alignas(run * sizeof(T)) Run {
    T at[run];
  };

  /// Gives the fragment, the place in it, the entry's address, and whether x has that entry.
  template <class Action>
  __device__ __forceinline__ void for_entries(int chunk, Action action) const {
    const Index down = op == Op::none ? 1 : ld_;
    const Index across = op == Op::none ? ld_ : 1;
    T* const corner = first_ + chunk * side * across;
    const int cols = cols_ - chunk * side;
#pragma unroll
    for (int k = 0; k < fragments; ++k) {
#pragma unroll
      for (int place = 0; place < fragment_rows<T> / 4; ++place) {
        const int i = row_of(place / 2 * 8);
        const int j = column_of(8 * k + place % 2);
        action(k, place, corner + i * down + j * across, i < rows_ && j < cols);
      }
    }
  }

  template <class Action>
  __device__ __forceinline__ void for_runs(int chunk, Action action) const {
    for_entries(chunk, [&](int k, int place, T* entry, bool) {
      const int within = op == Op::none ? row_of(place / 2 * 8) : column_of(8 * k + place % 2);
      if (within % run == 0) action(k, place, reinterpret_cast<Run*>(entry));
    });
  }

  T* first_;
  Index ld_;
  int rows_;
  int cols_;
  int whole_chunks_;
};

}  // namespace eigentile::kernels
