// GEMM in single precision from three products of split operands: see kernels/cuda/tensor/split.cuh.
//
// A first kernel splits b. In the second, a block takes a few tiles of 128 x 128 in turn, with one pipeline
// running through them all. One warpgroup only fetches. In the other two, each warp splits its 16 rows of a
// in registers. No barrier holds those two together, so one splits and adds while the other multiplies.
// Bound by the tensor cores.
#include "kernels/cuda/pipeline.cuh"
#include "kernels/cuda/product/split_operands.cuh"
#include "kernels/cuda/product/terms.cuh"
#include "kernels/product/blas_checks.hpp"
#include "kernels/product/fast_gemm.hpp"

namespace eigentile::kernels {
namespace {

/// Those that multiply. The ones that fetch come after them.
constexpr int warps = 8;
constexpr int fetching_warps = 4;
constexpr int fetching_threads = fetching_warps * warp_size;
constexpr int threads = warps * warp_size + fetching_threads;
constexpr int tile_rows = warps * rows_per_warp;
constexpr int sums_per_lane = rows_per_warp * step_cols / warp_size;

/// The product's work as items: each is a tile of c over a range of steps.
struct Partition {
  struct Item {
    int row_tile, col_tile, term, first_step, end_step;
  };

  int row_tiles;
  int col_tiles;
  int steps;
  /// If there are few tiles, each is computed as a sum of several terms.
  int terms;

  constexpr int size() const { return row_tiles * col_tiles * terms; }

  constexpr int first_step(int term) const { return static_cast<int>(Index{steps} * term / terms); }

  /// Items that run at the same time form a compact block of c, so that they share their operands in L2.
  __device__ Item operator[](int item) const {
    constexpr int band = 8;
    const int term = item / (row_tiles * col_tiles);
    const int tile = item % (row_tiles * col_tiles);
    const int first_col = tile / (band * row_tiles) * band;
    const int width = min(band, col_tiles - first_col);
    const int within = tile - first_col * row_tiles;
    return {within / width, first_col + within % width, term, first_step(term), first_step(term + 1)};
  }
};

template <class Split, class T, Op op, int stages>
struct Shared {
  RightStep<Split> right[stages];
  LeftStep<T, op> left[stages][warps];
  PhaseBarrier filled[stages];
  PhaseBarrier emptied[stages];
};

/// A lane's entries of a tile of c.
template <class T>
class Sums {
 public:
  float at[sums_per_lane];

  __device__ Sums(Tile<T> c, int row_tile, int col_tile) {
    const int i = row_tile * tile_rows + warp_id() * rows_per_warp + lane_id() / 4 * 2;
    const int j = (col_tile * step_cols + lane_id() % 4 * 2) / parts;
    c_ = c.block(i, j, c.rows - i, c.cols - j);
    is_whole_ = c_.rows >= 2 && (col_tile + 1) * (step_cols / parts) <= c.cols && c.ld % 2 == 0 &&
                reinterpret_cast<std::uintptr_t>(c.data) % sizeof(Pair) == 0;
  }

  __device__ __forceinline__ void load() {
    const auto take = [&](int k, Pair pair) {
      at[k] = real_part(pair.upper), at[k + 2] = real_part(pair.lower);
      if constexpr (is_complex<T>) at[k + 1] = pair.upper.imag(), at[k + 3] = pair.lower.imag();
    };
    if (is_whole_)
      return for_columns([&](int k, T* column, int) { take(k, *reinterpret_cast<Pair*>(column)); });
    for_columns([&](int k, T* column, int rows) {
      take(k, {rows > 0 ? column[0] : T{}, rows > 1 ? column[1] : T{}});
    });
  }

  __device__ __forceinline__ void store() const {
    const auto entry = [&](int k) { return from_parts<T>(at[k], at[k + parts - 1]); };
    if (is_whole_)
      return for_columns(
          [&](int k, T* column, int) { *reinterpret_cast<Pair*>(column) = {entry(k), entry(k + 2)}; });
    for_columns([&](int k, T* column, int rows) {
      if (rows > 0) column[0] = entry(k);
      if (rows > 1) column[1] = entry(k + 2);
    });
  }

  /// For the warps that fetch: brings a tile into L2.
  __device__ static void prefetch(Tile<T> c, int row_tile, int col_tile) {
    constexpr int lines_per_column = tile_rows * sizeof(T) / cache_line_bytes;
#pragma unroll
    for (int line = threadIdx.x % fetching_threads; line < lines_per_column * step_cols / parts;
         line += fetching_threads) {
      const int i = row_tile * tile_rows + line % lines_per_column * (tile_rows / lines_per_column);
      const int j = col_tile * (step_cols / parts) + line / lines_per_column;
      if (i < c.rows && j < c.cols) prefetch_into_l2(&c(i, j));
    }
  }

 private:
  static constexpr int parts = parts_of<T>;

  struct alignas(2 * sizeof(T)) Pair {
    T upper, lower;
  };

  /// Gives the place of a column's first sum, the column, and how many rows it has from there on.
  template <class Action>
  __device__ __forceinline__ void for_columns(Action action) const {
    const int rows = static_cast<int>(c_.rows);
    const int cols = static_cast<int>(c_.cols);
    T* column = c_.data;
#pragma unroll
    for (int j = 0; j < step_cols / parts; j += 8 / parts, column += 8 / parts * c_.ld) {
      action(j * parts / 2, column, j < cols ? rows : 0);
      if constexpr (!is_complex<T>) action(j / 2 + 1, column + c_.ld, j + 1 < cols ? rows : 0);
    }
  }

  Tile<T> c_;
  bool is_whole_;
};

/// As many as shared memory holds.
template <class Split>
constexpr int stages_for(bool on_hopper) {
  return !on_hopper ? 2 : (std::same_as<Split, Tf32Split> ? 4 : 6);
}

/// Moves the registers that the fetching warps do not need to the others.
template <bool on_hopper, bool fetches>
__device__ __forceinline__ void share_out_registers() {
  if constexpr (on_hopper && compiled_with_warpgroups) {
    if constexpr (fetches) {
      EIGENTILE_ASM_90A("setmaxnreg.dec.sync.aligned.u32 72;");
    } else {
      EIGENTILE_ASM_90A("setmaxnreg.inc.sync.aligned.u32 216;");
    }
  }
}

/// `c` has the terms side by side.
template <class Split, class T, Op op, bool on_hopper>
__global__ __launch_bounds__(threads, 1) void product_kernel(MemberOffsets offsets, Partition items,
                                                             float alpha, Tile<const T> a,
                                                             const RightStep<Split>* b, bool accumulate,
                                                             Tile<T> c, Fault* fault) {
  offsets.apply(items, alpha, a, b, accumulate, c, fault);
  using Product = SplitProduct<Split, step_cols, on_hopper>;
  constexpr int stages = stages_for<Split>(on_hopper);
  auto& shared = *dynamic_shared<Shared<Split, T, op, stages>>();
  if (threadIdx.x < stages) {
    shared.filled[threadIdx.x].open(fetching_threads + (on_hopper ? 1 : 0));
    shared.emptied[threadIdx.x].open(warps * warp_size);
  }
  __syncthreads();
  SpinLimit spin_limit(fault);
  const int warp = uniform_warp_id();
  unsigned turn = 0;

  if (warp >= warps) {
    share_out_registers<on_hopper, true>();
    const bool is_aligned =
        (reinterpret_cast<std::uintptr_t>(a.data) | a.ld * sizeof(T)) % sizeof(uint4) == 0;
#pragma unroll 1
    for (int number = blockIdx.x; number < items.size(); number += gridDim.x) {
      const Partition::Item item = items[number];
      if (accumulate) Sums<T>::prefetch(c, item.row_tile, item.col_tile);
#pragma unroll 1
      for (int step = item.first_step; step < item.end_step; ++step, ++turn) {
        const unsigned stage = turn % stages;
        if (turn >= stages) shared.emptied[stage].wait(turn / stages - 1, spin_limit);
        const RightStep<Split>& right = b[Index{item.col_tile} * items.steps + step];
        if constexpr (on_hopper) {
          if (threadIdx.x == threads - 1)
            shared.filled[stage].arrive_with_bulk_copy(shared.right[stage], right);
        } else {
          copy_together_async<fetching_threads>(shared.right[stage], right);
        }
#pragma unroll 1
        for (int k = warp - warps; k < warps; k += fetching_warps)
          shared.left[stage][k].fetch(a, is_aligned, item.row_tile * tile_rows + k * rows_per_warp, step);
        shared.filled[stage].arrive_after_copies();
      }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
  } else {
    share_out_registers<on_hopper, false>();
    typename Product::Sums product = {};
#pragma unroll 1
    for (int number = blockIdx.x; number < items.size(); number += gridDim.x) {
      const Partition::Item item = items[number];
      Sums<T> sums(c.block(0, item.term * c.cols, c.rows, c.cols), item.row_tile, item.col_tile);
#pragma unroll
      for (float& sum : sums.at) sum = 0;
      if (accumulate) sums.load();
#pragma unroll 1
      for (int step = item.first_step; step < item.end_step; ++step, ++turn) {
        const unsigned stage = turn % stages;
        shared.filled[stage].wait(turn / stages, spin_limit);
        SplitLeft<Split> left[RightStep<Split>::instructions];
        shared.left[stage][warp].split(left);
        Product::begin(left, product);
        Product::of_low_parts(product, left, shared.right[stage], false);
        if constexpr (Split::low_scale != 1) {
          Product::end(left, product);
#pragma unroll
          for (int k = 0; k < sums_per_lane; ++k) product[k] *= 1 / Split::low_scale;
          Product::begin(left, product);
        }
        Product::of_high_parts(product, left, shared.right[stage], true);
        Product::end(left, product);
        shared.emptied[stage].arrive();
#pragma unroll
        for (int k = 0; k < sums_per_lane; ++k) sums.at[k] += alpha * product[k];
      }
      sums.store();
    }
  }
}

/// As many terms as let the tiles end soonest.
int term_count(Index tiles, Index steps, Index multiprocessors, Index room) {
  constexpr Index most_terms = 32;
  // In steps: the start and end of an item, and the kernel that adds terms.
  constexpr Index item_cost = 3;
  constexpr Index sum_cost = 5;
  const auto cost = [&](Index terms) {
    return ceil_div(tiles * terms, multiprocessors) * (ceil_div(steps, terms) + item_cost) +
           (terms > 1 ? sum_cost : 0);
  };
  Index best = 1;
  for (Index terms = 2; terms <= std::min({most_terms, room, steps, 4 * multiprocessors / tiles}); ++terms) {
    if (cost(terms) < cost(best)) best = terms;
  }
  return static_cast<int>(best);
}

template <class Split, class T, Op op, bool on_hopper>
bool try_split_product(const CudaContext& context, Op op_b, float alpha, Tile<const T> a, Tile<const T> b,
                       bool accumulate, Tile<T> c) {
  // The GPUs that lack this much have slow TF32 too.
  constexpr std::size_t shared_bytes = sizeof(Shared<Split, T, op, stages_for<Split>(on_hopper)>);
  const GpuLimits limits = context.limits();
  if (shared_bytes > static_cast<std::size_t>(limits.shared_memory)) return false;

  Partition items{static_cast<int>(ceil_div(c.rows, tile_rows)),
                  static_cast<int>(ceil_div(c.cols * parts_of<T>, step_cols)),
                  static_cast<int>(ceil_div(cols_of(op, a) * parts_of<T>, step_depth)), 1};
  // The terms take no more memory than a does, unless that is little.
  const Index room = std::max<Index>(a.rows * a.cols, (8 << 20) / sizeof(T)) / (c.rows * c.cols);
  if (!accumulate) items.terms = term_count(items.size(), items.steps, limits.multiprocessors, room);
  const Index split_steps = Index{items.steps} * items.col_tiles;
  const Index term_entries = items.terms > 1 ? items.terms * c.rows * c.cols : 0;
  const auto [split, for_terms] = transient_arrays<RightStep<Split>, T>(context, split_steps, term_entries);
  launch(context, split_right_kernel<Split, T>, {split_steps, 4 * step_cols}, op_b, b, op == Op::adjoint,
         items.steps, split);

  // Blocks end often enough for the kernels of a more urgent stream to get their multiprocessors.
  constexpr Index steps_per_block = 64;
  const Index waves = ceil_div(items.size(), limits.multiprocessors);
  const Index items_per_block = std::max<Index>(steps_per_block * items.terms / items.steps, 1);
  const Index blocks =
      std::min<Index>(ceil_div(waves, items_per_block) * limits.multiprocessors, items.size());
  const Tile<T> terms = items.terms > 1 ? Tile<T>{for_terms, c.rows, c.cols, c.rows} : c;
  launch(context, product_kernel<Split, T, op, on_hopper>, {blocks, threads, shared_bytes}, items,
         alpha / Split::product_scale, a, split, accumulate, terms, context.fault());
  if (items.terms > 1) add_few_terms<T>(context, {terms, items.terms}, c);
  return true;
}

template <class Split, class T>
bool try_split_product(const CudaContext& context, Op op_a, Op op_b, float alpha, Tile<const T> a,
                       Tile<const T> b, bool accumulate, Tile<T> c) {
  const int capability = usable_capability(context);
  const auto attempt = [&]<bool on_hopper>() {
    return (op_a == Op::none ? try_split_product<Split, T, Op::none, on_hopper>
                             : try_split_product<Split, T, Op::adjoint, on_hopper>)(context, op_b, alpha, a,
                                                                                    b, accumulate, c);
  };
  return (capability == 90 && attempt.template operator()<true>()) ||
         (capability >= 80 && attempt.template operator()<false>());
}

/// Whether the tiles would be mostly full, and the work outlasts the extra launches.
template <class T>
bool is_worth_splitting(Index rows, Index cols, Index depth, Index members) {
  constexpr Index least_work = Index{1} << 26;
  constexpr Index longest = std::numeric_limits<int>::max() / 4;
  cols *= parts_of<T>;
  depth *= parts_of<T>;
  // With few rows, a right operand far beyond the caches takes longer to split than to multiply.
  if (rows < 2 * tile_rows && cols * depth > Index{1} << 23) return false;
  return std::min(rows, cols) > 64 && depth >= 64 && std::max({rows, cols, depth}) <= longest &&
         rows * cols >= least_work / (depth * members);
}

}  // namespace

template <class T>
void fast_gemm(const CudaContext& context, Entries entries, Op op_a, Op op_b, Real<T> alpha, ConstTile<T> a,
               ConstTile<T> b, Real<T> beta, Tile<T> c) {
  if constexpr (std::same_as<Real<T>, float>) {
    check_gemm(op_a, op_b, a, b, c);
    const auto attempt = entries == Entries::any ? try_split_product<Tf32Split, Native<T>>
                                                 : try_split_product<Fp16Split<1 << 12>, Native<T>>;
    if ((beta == 0 || beta == 1) &&
        is_worth_splitting<T>(c.rows, c.cols, cols_of(op_a, a), members_of(context)) &&
        attempt(context, op_a, op_b, alpha, native(a), native(b), beta == 1, native(c))) {
      return;
    }
  }
  blas::gemm(context, op_a, op_b, alpha, a, b, beta, c);
}

#define INSTANTIATE(T)                                                                                 \
  template void fast_gemm<T>(const CudaContext&, Entries, Op, Op, Real<T>, ConstTile<T>, ConstTile<T>, \
                             Real<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
