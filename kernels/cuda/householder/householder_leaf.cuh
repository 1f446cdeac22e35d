// Householder QR of a panel of up to 32 columns, by blocks that are all resident.
//
// A lane is a column, and a warp keeps 32 rows in registers, so products of columns need no sums across
// lanes. Every block also keeps the top 32 rows, where R forms. For each column there is one exchange
// between the blocks: the products of that column with all 32, which give its norm, the update of the
// columns after it, and the Gram matrix for T. Bound by the latency of that exchange. Rows that do not fit
// in the grid's registers are passed over twice for each column, at the speed of global memory.
#pragma once

#include "kernels/cuda/exchange.cuh"
#include "kernels/cuda/householder/leaves.hpp"
#include "kernels/cuda/warp.cuh"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels::householder_leaf {

inline constexpr int width = leaf_width;
inline constexpr int warps = 8;
inline constexpr int threads = warps * warp_size;
inline constexpr int top_rows_per_warp = width / warps;

/// Sums one value per lane over all warps of the grid. Shared memory is used in turn by odd and even rounds.
template <class T>
class GridSum {
 public:
  struct Shared {
    T own[2][warps][width];
    T received[warps][width];
  };

  __device__ GridSum(Shared& shared, int blocks, TaggedValue<T>* slots, unsigned rounds_used, Fault* fault)
      : shared_(shared), blocks_(blocks), slots_(slots), spin_limit_(fault), round_(rounds_used) {}

  __device__ T operator()(T share) {
    constexpr int at_once = 4;
    const int parity = ++round_ % 2;
    const int blocks = blocks_;
    shared_.own[parity][warp_id()][lane_id()] = share;
    __syncthreads();
    const auto sum_of_block = [&] { return sum_of_shares<warps>(&shared_.own[parity][0][lane_id()], width); };
    if (blocks == 1) return sum_of_block();

    TaggedValue<T>* slots = slots_ + parity * blocks * width + lane_id();
    if (warp_id() == 0) slots[blockIdx.x * width].send(sum_of_block(), round_);
    T sum{};
    for (int first = warp_id(); first < blocks; first += at_once * warps) {
      TaggedValue<T> fetched[at_once];
      spin_limit_.wait_until([&] {
        bool complete = true;
#pragma unroll
        for (int k = 0; k < at_once; ++k) {
          if (first + k * warps < blocks) fetched[k] = slots[(first + k * warps) * width].fetch();
        }
#pragma unroll
        for (int k = 0; k < at_once; ++k) {
          if (first + k * warps < blocks) complete &= fetched[k].is_from(round_);
        }
        return complete;
      });
#pragma unroll
      for (int k = 0; k < at_once; ++k) {
        if (first + k * warps < blocks) sum += fetched[k].value();
      }
    }
    shared_.received[warp_id()][lane_id()] = sum;
    __syncthreads();
    return sum_of_shares<warps>(&shared_.received[0][lane_id()], width);
  }

 private:
  Shared& shared_;
  int blocks_;
  TaggedValue<T>* slots_;
  SpinLimit spin_limit_;
  unsigned round_;
};

/// The rows that do not fit in the grid's registers. Here a lane is a row, so that accesses coalesce, and a
/// thread keeps to its own rows. What belongs to a column is given and returned in that column's lane.
template <class T>
class OverflowRows {
 public:
  __device__ OverflowRows(Tile<T> panel, bool exist)
      : panel_(panel), columns_(exist ? static_cast<int>(panel.cols) : 0) {}

  /// The sum over this warp's rows of `term(entry, the row's entry in column j)`.
  template <class Term>
  __device__ __forceinline__ T sum(int j, Term term) const {
    T own{};
    for (int first = 0; first < columns_; first += group) {
      T sums[group] = {};
#pragma unroll 1
      for (Index i = first_row(); i < panel_.rows; i += stride()) {
        const T x = panel_(i, j);
#pragma unroll
        for (int k = 0; k < group; ++k) sums[k] += term(panel_(i, min(first + k, columns_ - 1)), x);
      }
      const T total = warp_sums(sums);
      if (lane_id() >= first && lane_id() < columns_) own = total;
    }
    return own;
  }

  __device__ __forceinline__ void scale(T factor) const {
    update(0, 0, factor, [](T entry, T, T by) { return entry * by; });
  }

  /// To the columns after it.
  __device__ __forceinline__ void add_multiple_of_column(int j, T multiple) const {
    update(j + 1, j, multiple, [](T entry, T x, T by) { return entry + x * by; });
  }

 private:
  /// The columns whose loads are in flight together.
  static constexpr int group = sizeof(T) <= 8 ? 16 : 4;

  __device__ static Index stride() { return static_cast<Index>(gridDim.x) * threads; }
  __device__ static Index first_row() { return width + stride() + global_thread(); }

  template <class Change>
  __device__ __forceinline__ void update(int begin, int j, T factor, Change change) const {
    for (int first = begin; first < columns_; first += group) {
      T factors[group];
#pragma unroll
      for (int k = 0; k < group; ++k) factors[k] = from_lane(factor, first + k);
#pragma unroll 1
      for (Index i = first_row(); i < panel_.rows; i += stride()) {
        const T x = panel_(i, j);
        T entries[group];
#pragma unroll
        for (int k = 0; k < group; ++k) entries[k] = panel_(i, min(first + k, columns_ - 1));
#pragma unroll
        for (int k = 0; k < group; ++k) {
          if (first + k < columns_) panel_(i, first + k) = change(entries[k], x, factors[k]);
        }
      }
    }
  }

  Tile<T> panel_;
  /// Zero if there are no such rows.
  int columns_;
};

/// Row `lane` of T, from the taus on the diagonal of `gram` and the products of the reflectors above it.
template <class T>
__device__ void write_block_factor(const T (&gram)[width][width], Tile<T> t) {
  T row[width];
#pragma unroll
  for (int j = 0; j < width; ++j) {
    if (j >= t.cols) continue;
    T sum{};
#pragma unroll
    for (int k = 0; k < j; ++k) sum += row[k] * gram[j][k];
    row[j] = j == lane_id() ? gram[j][j] : -gram[j][j] * sum;
    if (lane_id() < t.rows) t(lane_id(), j) = row[j];
  }
}

template <class T>
struct Shared {
  T pivot_rows[2][width];
  T gram[width][width];
  typename GridSum<T>::Shared sum;
};

/// The rounds of exchange that one leaf takes.
inline constexpr unsigned rounds = 1 + width;

/// How many of `most` blocks take part.
constexpr Index block_count(Index rows, Index most) {
  return std::clamp<Index>(ceil_div(rows - width, threads), 1, most);
}
constexpr Index slot_count(Index blocks) { return 2 * blocks * width; }

/// For every block of a cooperative grid, with a `Shared` at the start of its dynamic shared memory. The rows
/// overflow if the grid is smaller than `block_count` would have it.
template <bool overflows, class T>
__device__ __forceinline__ void factor(Tile<T> panel, Tile<T> r, Tile<T> t, TaggedValue<T>* slots,
                                       unsigned rounds_used, Fault* fault) {
  using R = Real<T>;
  const int blocks = static_cast<int>(block_count(panel.rows, gridDim.x));
  if (blockIdx.x >= blocks) return;
  auto& [pivot_rows, gram, for_sums] = *dynamic_shared<Shared<T>>();
  GridSum<T> grid_sum(for_sums, blocks, slots, rounds_used, fault);

  const int column = lane_id();
  const int columns = static_cast<int>(panel.cols);
  const Index lanes_row = width + global_thread();
  const auto top_row = [&](int k) { return warp_id() + k * warps; };
  const OverflowRows<T> overflow(panel, overflows);

  T rows[warp_size];
#pragma unroll
  for (int k = 0; k < width; ++k) rows[k] = lanes_row < panel.rows && k < columns ? panel(lanes_row, k) : T{};
  warp_transpose(rows);
  T top[top_rows_per_warp];
#pragma unroll
  for (int k = 0; k < top_rows_per_warp; ++k) {
    top[k] = top_row(k) < panel.rows && column < columns ? panel(top_row(k), column) : T{};
  }

  // Each column is scaled by a power of two of its own, so that a tiny column keeps its relative accuracy.
  const auto sum_of_parts = [](T entry) { return std::abs(real_part(entry)) + std::abs(imag_part(entry)); };
  R size = real_part(overflow.sum(0, [&](T entry, T) { return T(sum_of_parts(entry)); }));
#pragma unroll
  for (const T& entry : rows) size += sum_of_parts(entry);
#pragma unroll
  for (const T& entry : top) size += blockIdx.x == 0 ? sum_of_parts(entry) : 0;
  size = real_part(grid_sum(T(size)));
  const int exponent =
      max(excess_exponent(size, 0) - column_exponent<T>, std::numeric_limits<R>::min_exponent);
  const R shrink = scalbn(R(1), -exponent);
#pragma unroll
  for (T& entry : rows) entry *= shrink;
#pragma unroll
  for (T& entry : top) entry *= shrink;
  overflow.scale(T(shrink));

  // A finished column stays unscaled until the end, so that every lane's update is the same one product.
  T own_scale{};
  for (int j = 0; j < columns; ++j) {
    T shares[2] = {overflow.sum(j, [](T entry, T x) { return conjugate(x) * entry; })};
    T x[warp_size];
    T top_x[top_rows_per_warp];
#pragma unroll
    for (int k = 0; k < warp_size; ++k) {
      x[k] = from_lane(rows[k], j);
      shares[k % 2] += conjugate(x[k]) * rows[k];
    }
#pragma unroll
    for (int k = 0; k < top_rows_per_warp; ++k) {
      top_x[k] = from_lane(top_row(k) > j ? top[k] : T{}, j);
      if (blockIdx.x == 0) shares[k % 2] += conjugate(top_x[k]) * top[k];
      if (top_row(k) == j) pivot_rows[j % 2][column] = top[k];
    }
    const T product = grid_sum(shares[0] + shares[1]);

    const Reflector<T> h = make_reflector(pivot_rows[j % 2][j], real_part(from_lane(product, j)));
    const T v_times_column = pivot_rows[j % 2][column] + conjugate(h.scale) * product;
    if (column == j) own_scale = h.scale;
    if (warp_id() == 0 && column <= j)
      gram[j][column] = column == j ? h.tau : conjugate(v_times_column * own_scale);
    const T multiple = column > j ? -conjugate(h.tau) * v_times_column : T{};
    const T multiple_of_x = multiple * h.scale;
#pragma unroll
    for (int k = 0; k < warp_size; ++k) {
      // The widest type has no registers to keep x in.
      rows[k] += (sizeof(T) <= 8 ? x[k] : from_lane(rows[k], j)) * multiple_of_x;
    }
#pragma unroll
    for (int k = 0; k < top_rows_per_warp; ++k) {
      top[k] += top_x[k] * multiple_of_x;
      if (top_row(k) == j) top[k] = column == j ? T(h.beta) : top[k] + multiple;
    }
    overflow.add_multiple_of_column(j, multiple_of_x);
  }

#pragma unroll
  for (T& entry : rows) entry *= own_scale;
  overflow.scale(own_scale);
  warp_transpose(rows);
#pragma unroll
  for (int k = 0; k < width; ++k) {
    if (lanes_row < panel.rows && k < columns) panel(lanes_row, k) = rows[k];
  }
  if (blockIdx.x != 0) return;
#pragma unroll
  for (int k = 0; k < top_rows_per_warp; ++k) {
    const int i = top_row(k);
    if (i >= panel.rows || column >= columns) continue;
    panel(i, column) = i > column ? top[k] * own_scale : T(i == column ? 1 : 0);
    if (i < columns) r(i, column) = i > column ? T{} : top[k] * scalbn(R(1), exponent);
  }
  if (warp_id() != 0) return;
  __syncwarp();
  write_block_factor(gram, t);
}

}  // namespace eigentile::kernels::householder_leaf
