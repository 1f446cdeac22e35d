// QR of a panel of up to 32 columns by Cholesky QR, with the Householder form reconstructed.
//
// A^H A = R^H R takes one sum over the grid, where Householder QR takes one per column. With signs S, the
// LU factorisation A - S R = V M then gives the reflectors, and T = -M R^-1 S V_top^-H. The result loses
// orthogonality as the condition squared, so an ill-conditioned panel goes through it twice, and one that
// is still ill-conditioned then is left alone.
//
// A lane takes a row, and rows are read anew in each pass, so the height is not limited. Every block
// factors the small matrices for itself. Bound by the latency of those 32 steps, or if tall by memory.
#include <bit>

#include "kernels/cuda/householder/cholesky_leaf.cuh"
#include "kernels/cuda/householder/panel_leaf.hpp"
#include "kernels/cuda/warp.cuh"
#include "kernels/safe_range.hpp"

namespace eigentile::kernels {
namespace {

constexpr int width = leaf_width;
constexpr int entries = width * width;
constexpr int warps = 4;
constexpr int threads = warps * warp_size;
constexpr int per_thread = entries / threads;

/// A row of it takes half of a thread's registers.
template <class T>
constexpr bool is_widest = sizeof(T) > 8;

/// Rows stay aligned for wide loads, and fall into different banks.
template <class T>
struct alignas(16) Square {
  T at[width][width + 16 / sizeof(T)];
};

/// An upper triangular matrix, with the reciprocals of its diagonal.
template <class T>
struct Triangular : Square<T> {
  T inverse[width];
};

template <class T>
struct Shared {
  Square<T> of_warp[warps];
  Triangular<T> first_r;
  Triangular<T> r;
  /// M, and below its diagonal V.
  Triangular<T> lu;
  Real<T> signs[width];
};

/// row = row u^-1
template <class T>
__device__ __forceinline__ void divide(T (&row)[width], const Triangular<T>& u) {
#pragma unroll
  for (int j = 0; j < width; ++j) {
    row[j] *= u.inverse[j];
#pragma unroll
    for (int k = j + 1; k < width; ++k) row[k] -= row[j] * u.at[j][k];
  }
}

/// Entry k of this thread lies in row `row_at(k)` and in its lane's column.
__device__ int row_at(int k) { return warp_id() + k * warps; }

/// Each block adds up its own part of the entries for all. The number of blocks is a power of two.
template <class T>
__device__ void sum_over_grid(T (&values)[per_thread], T* buffer, TaggedValue<T>* slots, unsigned round,
                              SpinLimit& spin_limit) {
  const int blocks = gridDim.x;
  if (blocks == 1) return;
  const int part = entries / blocks;
  TaggedValue<T>* totals = slots + blocks * entries;
  const auto receive = [&](const TaggedValue<T>* from) {
    TaggedValue<T> fetched[per_thread];
    spin_limit.wait_until([&] {
      bool complete = true;
#pragma unroll
      for (int k = 0; k < per_thread; ++k) fetched[k] = from[threadIdx.x + k * threads].fetch();
#pragma unroll
      for (int k = 0; k < per_thread; ++k) complete &= fetched[k].is_from(round);
      return complete;
    });
#pragma unroll
    for (int k = 0; k < per_thread; ++k) values[k] = fetched[k].value();
  };

#pragma unroll
  for (int k = 0; k < per_thread; ++k) {
    const int entry = threadIdx.x + k * threads;
    slots[entry / part * entries + blockIdx.x * part + entry % part].send(values[k], round);
  }
  receive(slots + blockIdx.x * entries);
#pragma unroll
  for (int k = 0; k < per_thread; ++k) buffer[threadIdx.x + k * threads] = values[k];
  __syncthreads();
  for (int entry = threadIdx.x; entry < part; entry += threads) {
    T sums[2] = {};
#pragma unroll 4
    for (int block = 0; block < blocks; block += 2) {
      sums[0] += buffer[block * part + entry];
      sums[1] += buffer[(block + 1) * part + entry];
    }
    totals[blockIdx.x * part + entry].send(sums[0] + sums[1], round);
  }
  receive(totals);
}

template <class T>
class Leaf {
 public:
  __device__ Leaf(Tile<T> panel, Shared<T>& shared)
      : panel_(panel), columns_(static_cast<int>(panel.cols)), shared_(shared) {}

  /// This block's share of the Gram matrix. Also fetches the top rows into `lu`.
  __device__ __forceinline__ void multiply(T (&gram)[per_thread]) const {
    constexpr int height = 4;
    constexpr int length = 8;
    const int first_row = lane_id() / (width / length) * height;
    const int first_column = lane_id() % (width / length) * length;
    Square<T>& staged = shared_.of_warp[warp_id()];
    // A tall panel takes many turns, whose rounding errors would add up in single precision.
    Wide<T> totals[per_thread] = {};
    // The last warp starts one turn early, with the top rows.
    for (Index first = first_row_of_warp() - (warp_id() == warps - 1 ? stride() : 0);
         first - warp_id() * warp_size < panel_.rows; first += stride()) {
      T row[width];
      load(row, std::max<Index>(first, 0) + lane_id());
      T* target = (first < 0 ? shared_.lu : staged).at[lane_id()];
#pragma unroll
      for (int k = 0; k < width; ++k) target[k] = row[k];
      if (first < 0) continue;
      __syncwarp();
      T sums[height][length] = {};
#pragma unroll(is_widest<T> ? 1 : 4)
      for (int i = 0; i < warp_size; ++i) {
#pragma unroll
        for (int a = 0; a < height; ++a) {
#pragma unroll
          for (int b = 0; b < length; ++b)
            sums[a][b] += conjugate(staged.at[i][first_row + a]) * staged.at[i][first_column + b];
        }
      }
      __syncwarp();
#pragma unroll
      for (int a = 0; a < height; ++a) {
#pragma unroll
        for (int b = 0; b < length; ++b) staged.at[first_row + a][first_column + b] = sums[a][b];
      }
      __syncthreads();
#pragma unroll
      for (int k = 0; k < per_thread; ++k) {
        totals[k] += Wide<T>(sum_of_shares<warps>(&shared_.of_warp[0].at[row_at(k)][lane_id()],
                                                  sizeof(Square<T>) / sizeof(T)));
      }
      __syncthreads();
    }
#pragma unroll
    for (int k = 0; k < per_thread; ++k) gram[k] = T(totals[k]);
  }

  /// Both factorisations in step, with the entries in registers. Returns the determinant of the Gram matrix
  /// of the normalised columns, over e of which its least eigenvalue lies; zero if Cholesky breaks down, or
  /// if the squares are out of range.
  __device__ __forceinline__ Real<T> factor(T (&gram)[per_thread]) const {
    using R = Real<T>;
    using Limits = std::numeric_limits<R>;
    const int column = lane_id();
    auto& r = shared_.r;
    auto& lu = shared_.lu;
    // The pivot rows of both matrices, in turn for odd and even steps; and the columns' squared norms.
    auto& pivot_rows = shared_.of_warp[1].at;
    T* squared_norms = pivot_rows[4];
    T top[per_thread];
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      if (row_at(k) == column && column >= columns_) gram[k] = 1;
      if (row_at(k) == column) squared_norms[column] = gram[k];
      top[k] = lu.at[row_at(k)][column];
    }

    R own_pivot = 0;
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
#pragma unroll 1
      for (int owner = 0; owner < warps; ++owner) {
        const int j = owner + k * warps;
        T* gram_row = pivot_rows[j % 2 * 2];
        T* top_row = pivot_rows[j % 2 * 2 + 1];
        if (warp_id() == owner) {
          gram_row[column] = gram[k];
          top_row[column] = top[k];
        }
        __syncthreads();
        const R pivot = real_part(gram_row[j]);
        const R scale = rsqrt(pivot);
        const R sign = real_part(top_row[j]) < 0 ? 1 : -1;
        const T r_entry = column > j ? gram_row[column] * scale : T(column == j ? pivot * scale : 0);
        const T m_entry = top_row[column] - sign * r_entry;
        const T inverse = T(1) / (top_row[j] - sign * pivot * scale);
        if (column == j) own_pivot = pivot;
        if (warp_id() == owner) {
          r.at[j][column] = r_entry;
          lu.at[j][column] = m_entry;
          r.inverse[j] = scale;
          lu.inverse[j] = inverse;
          shared_.signs[j] = sign;
        }
#pragma unroll
        for (int later = k; later < per_thread; ++later) {
          const T multiplier = from_lane(top[later], j) * inverse;
          if (row_at(later) <= j) continue;
          gram[later] -= conjugate(gram_row[row_at(later)]) * scale * r_entry;
          if (column >= j) top[later] = column == j ? multiplier : top[later] - multiplier * m_entry;
        }
      }
    }
    __syncthreads();

    const bool sound = is_safe_square(own_pivot) && is_safe_square(real_part(squared_norms[column]));
    R determinant = sound ? fmax(own_pivot / real_part(squared_norms[column]), Limits::min()) : 0;
    const bool all_sound = __all_sync(all_lanes, sound);
    for (int mask = warp_size / 2; mask > 0; mask /= 2) determinant *= from_partner(determinant, mask);
    return all_sound ? fmax(determinant, Limits::min()) : 0;
  }

  /// From now on the panel stands for itself times R^-1.
  __device__ void begin_second_pass() {
    for (int k = 0; k < per_thread; ++k)
      shared_.first_r.at[row_at(k)][lane_id()] = shared_.r.at[row_at(k)][lane_id()];
    shared_.first_r.inverse[lane_id()] = shared_.r.inverse[lane_id()];
    second_pass_ = true;
    __syncthreads();
  }

  __device__ __forceinline__ void write_reflectors() const {
    for (Index first = first_row_of_warp(); first < panel_.rows; first += stride()) {
      const Index i = first + lane_id();
      T row[width];
      load(row, i);
      divide(row, shared_.lu);
#pragma unroll
      for (int k = 0; k < width; ++k) {
        if (first == 0) row[k] = k < i ? shared_.lu.at[i][k] : T(k == i ? 1 : 0);
        if (i < panel_.rows && k < columns_) panel_(i, k) = row[k];
      }
    }
  }

  __device__ void write_r(Tile<T> r) const {
    const int i = lane_id();
    for (int j = warp_id(); j < columns_; j += warps) {
      T entry = shared_.r.at[i][j];
      if (second_pass_) {
        entry = T{};
        for (int k = i; k <= j; ++k) entry += shared_.r.at[i][k] * shared_.first_r.at[k][j];
      }
      if (i < columns_) r(i, j) = shared_.signs[i] * entry;
    }
  }

  /// One warp's work.
  __device__ __forceinline__ void write_block_factor(Tile<T> t) const {
    T row[width];
#pragma unroll
    for (int k = 0; k < width; ++k) row[k] = k >= lane_id() ? shared_.lu.at[lane_id()][k] : T{};
    divide(row, shared_.r);
#pragma unroll
    for (int j = 0; j < width; ++j) {
      row[j] *= -shared_.signs[j];
#pragma unroll
      for (int k = 0; k < j; ++k) row[j] -= row[k] * conjugate(shared_.lu.at[j][k]);
      if (lane_id() < columns_ && j < columns_) t(lane_id(), j) = row[j];
    }
  }

 private:
  __device__ static Index first_row_of_warp() { return global_thread() - lane_id(); }
  __device__ static Index stride() { return static_cast<Index>(gridDim.x) * threads; }

  __device__ __forceinline__ void load(T (&row)[width], Index i) const {
#pragma unroll
    for (int k = 0; k < width; ++k) row[k] = i < panel_.rows && k < columns_ ? panel_(i, k) : T{};
    if (second_pass_) divide(row, shared_.first_r);
  }

  Tile<T> panel_;
  int columns_;
  Shared<T>& shared_;
  bool second_pass_ = false;
};

template <class T>
__global__ __launch_bounds__(threads, 1) void cholesky_leaf_kernel(Tile<T> panel, Tile<T> r, Tile<T> t,
                                                                   Exchange<T> exchange, Fault* fault) {
  constexpr Real<T> well_conditioned = 0.25;
  auto& shared = *dynamic_shared<Shared<T>>();
  Leaf<T> leaf(panel, shared);
  SpinLimit spin_limit(fault);
  // All blocks have the same bits of the Gram matrix, and so take the same way.
  for (unsigned pass = 1;; ++pass) {
    T gram[per_thread];
    leaf.multiply(gram);
    sum_over_grid(gram, &shared.of_warp[0].at[0][0], exchange.slots, exchange.rounds_used + pass, spin_limit);
    const Real<T> determinant = leaf.factor(gram);
    if (determinant >= well_conditioned) break;
    if (pass == most_cholesky_passes || determinant == 0) return;
    leaf.begin_second_pass();
  }
  leaf.write_reflectors();
  if (blockIdx.x == 0) leaf.write_r(r);
  if (blockIdx.x == gridDim.x - 1 && warp_id() == warps - 1) {
    leaf.write_block_factor(t);
    *exchange.factored = exchange.rounds_used + most_cholesky_passes;
  }
}

/// Where there are rows for many turns, two blocks on a multiprocessor hide each other's loads.
template <class T>
Index block_count(Index rows, GpuLimits limits) {
  constexpr Index many_turns = 8;
  const Index turns = ceil_div(rows, threads);
  int resident = 1;
  if (turns >= many_turns * limits.multiprocessors) {
    resident = std::clamp(resident_blocks(cholesky_leaf_kernel<T>, threads, sizeof(Shared<T>)), 1, 2);
  }
  return static_cast<Index>(
      std::min(std::bit_ceil<std::uint64_t>(turns),
               std::bit_floor<std::uint64_t>(std::min(resident * limits.multiprocessors, entries))));
}

}  // namespace

template <class T>
Index cholesky_leaf_slots(Index rows, GpuLimits limits) {
  // A shorter panel is seldom well conditioned, and Householder QR of it needs no other block.
  constexpr Index least_rows = 9 * width + 1;
  const bool suits =
      rows >= least_rows && sizeof(Shared<Native<T>>) <= static_cast<std::size_t>(limits.shared_memory);
  return suits ? (block_count<Native<T>>(rows, limits) + 1) * entries : 0;
}

template <class T>
void try_cholesky_leaf(const CudaContext& context, Tile<T> panel, Tile<T> r, Tile<T> t,
                       Exchange<Native<T>> exchange) {
  launch(context, cholesky_leaf_kernel<Native<T>>,
         {block_count<Native<T>>(panel.rows, context.limits()), threads, sizeof(Shared<Native<T>>), true},
         native(panel), native(r), native(t), exchange, context.fault());
}

#define INSTANTIATE(T)                                     \
  template Index cholesky_leaf_slots<T>(Index, GpuLimits); \
  template void try_cholesky_leaf<T>(const CudaContext&, Tile<T>, Tile<T>, Tile<T>, Exchange<Native<T>>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
