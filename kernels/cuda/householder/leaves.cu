// QR of a run of up to four leaves in a cooperative kernel.
//
// A block holds a strip of rows in shared memory. For each leaf, the blocks sum the products of its columns
// with all that follow. From that one exchange each finds the leaf's Cholesky QR and the update of the other
// columns. An ill-conditioned leaf goes through this twice, and one that is still so then is left,
// with those after it, to Householder's method in a second kernel. The device decides. A run with more strips
// than blocks is read anew in each pass. Bound by the latency of the exchange and of the small
// factorisations, or if tall by memory.
#include "kernels/cuda/all_reduce.cuh"
#include "kernels/cuda/async_copy.cuh"
#include "kernels/cuda/householder/cholesky_leaf.cuh"
#include "kernels/cuda/householder/householder_leaf.cuh"
#include "kernels/cuda/tensor/warp_product.cuh"

namespace eigentile::kernels {
namespace {

constexpr int width = leaf_width;
constexpr int warps = householder_leaf::warps;
constexpr int threads = warps * warp_size;
/// With fewer rows below its square, a leaf is seldom well conditioned even after one pass.
constexpr Index least_rows_below = 4 * width;
/// Householder's, which are more than the sums and barriers around them.
constexpr unsigned rounds_per_leaf = householder_leaf::rounds;

template <class T>
constexpr int strip_rows = warps * fragment_rows<T>;
template <class T>
constexpr int strip_ld = strip_rows<T> + Columns<T>::ld - width;
/// As many as Hopper's shared memory holds.
template <class T>
constexpr int most_cols = std::same_as<Real<T>, float> ? 128 : (is_complex<T> ? 64 : 96);

/// The sums, the top rows and the strip follow it.
template <class T>
struct alignas(16) Shared {
  CholeskyFactors<T> factors;
  /// R of the first pass while there is a second, and later T.
  Square<T> spare;
  T shares[threads];

  static constexpr Index bytes_with(Index cols) {
    return sizeof(Shared) + cols * (2 * Columns<T>::ld + strip_ld<T>)*sizeof(T);
  }
};

template <class T>
struct Slots {
  TaggedValue<T>* for_householder;
  TaggedValue<T>* for_sums;
  unsigned rounds_used = 0;
  /// Where the first kernel tells the second to begin.
  int* first_left = nullptr;
};

template <class T, class Sum>
class Run {
 public:
  __device__ Run(Tile<T> run, Tile<T> r, Tile<T> t, Slots<T> slots, Fault* fault)
      : run_(run),
        r_(r),
        t_(t),
        slots_(slots),
        fault_(fault),
        cols_(static_cast<int>(ceil_div(run.cols, width)) * width),
        is_resident_(run.rows <= Index{gridDim.x} * strip_rows<T>),
        all_reduce_(slots.for_sums, width * cols_, slots.rounds_used, shared().shares, fault) {}

  /// Returns the first column that is left for Householder's method.
  __device__ __forceinline__ int factor_by_cholesky() {
    Step step = Step::cholesky;
#pragma unroll 1
    for (bool is_loaded = false; first_ < cols_ && step != Step::give_up; is_loaded = is_resident_) {
      sum_products(is_loaded);
      step = step == Step::cholesky ? try_cholesky() : update_by_reflectors();
      if (step != Step::next_leaf) continue;
      first_ += width;
      step = Step::cholesky;
    }
    return first_;
  }

  template <bool overflows>
  __device__ __forceinline__ void factor_by_householder(int first) {
#pragma unroll 1
    for (first_ = first;; first_ += width) {
      const int count = leaf_cols();
      householder_leaf::factor<overflows>(run_.block(first_, first_, run_.rows - first_, count),
                                          r_.block(first_, first_, count, count),
                                          t_.block(0, first_, count, count), slots_.for_householder,
                                          slots_.rounds_used + first_ / width * rounds_per_leaf, fault_);
      if (rest() == 0) return;
      all_reduce_.barrier(sums()(0, 0));
      sum_products(false);
      update_by_reflectors();
      store_strip_if_resident();
      all_reduce_.barrier(sums()(0, 0));
    }
  }

 private:
  /// What a leaf needs next.
  enum class Step { cholesky, reflect, next_leaf, give_up };

  __device__ static Shared<T>& shared() { return *dynamic_shared<Shared<T>>(); }
  /// The columns of these two count from the leaf's first.
  __device__ Columns<T> sums() const { return {reinterpret_cast<T*>(&shared() + 1)}; }
  __device__ Columns<T> top() const { return {&sums()(0, cols_)}; }
  __device__ T& strip(int i, int j) const { return (&top()(0, cols_))[i + j * strip_ld<T>]; }

  __device__ static Index own_row() { return Index{blockIdx.x} * strip_rows<T>; }
  __device__ static Index stride() { return Index{gridDim.x} * strip_rows<T>; }
  __device__ int leaf_cols() const { return min(width, static_cast<int>(run_.cols) - first_); }
  __device__ int rest() const { return cols_ - first_ - width; }
  __device__ bool has_top(Index row) const { return first_ >= row && first_ < row + strip_rows<T>; }

  /// Calls `action(i, j)` for a strip's entries, from the leaf's first column on.
  template <class Action>
  __device__ __forceinline__ void for_strip(int end, Action action) const {
#pragma unroll 8
    for (int j = first_ + threadIdx.x / strip_rows<T>; j < end; j += threads / strip_rows<T>)
      action(threadIdx.x % strip_rows<T>, j);
  }

  __device__ __forceinline__ void load_strip(Index row) const {
    __syncthreads();
    for_strip(cols_, [&](int i, int j) {
      const bool exists = row + i < run_.rows && j < run_.cols;
      if constexpr (std::same_as<Sum, PlainSum>) {
        strip(i, j) = exists ? run_(row + i, j) : T{};
      } else {
        copy_entry_async(strip(i, j), &run_(row + i, j), exists);
      }
    });
    constexpr int lines_per_column = strip_rows<T> * sizeof(T) / cache_line_bytes;
    for (int line = threadIdx.x; line < (run_.cols - first_) * lines_per_column; line += threads) {
      const Index i = row + stride() + line % lines_per_column * (strip_rows<T> / lines_per_column);
      if (i < run_.rows) prefetch_into_l2(&run_(i, first_ + line / lines_per_column));
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    if (in_second_pass_) divide_by_first_r();
  }

  __device__ __forceinline__ void store_strip(Index row, int end) const {
    __syncthreads();
    for_strip(min(end, static_cast<int>(run_.cols)), [&](int i, int j) {
      if (row + i < run_.rows) run_(row + i, j) = strip(i, j);
    });
  }

  __device__ __forceinline__ void store_strip_if_resident() const {
    if (is_resident_) store_strip(own_row(), cols_);
  }

  /// By substitution, as that R is ill conditioned.
  __device__ void divide_by_first_r() const {
    const int i = threadIdx.x;
#pragma unroll 1
    for (int j = 0; j < width && i < strip_rows<T>; ++j) {
      T entry = strip(i, first_ + j);
#pragma unroll 8
      for (int k = 0; k < j; ++k) entry -= strip(i, first_ + k) * shared().spare(k, j);
      strip(i, first_ + j) = entry / real_part(shared().spare(j, j));
    }
    __syncthreads();
  }

  /// The block's product of 32 rows `a(i, k)` and `cols` columns `b(k, j)`, for `take(i, j, entry)`.
  template <int most = most_cols<T>, class A, class B, class Take>
  __device__ __forceinline__ static void multiply(int cols, int depth, A a, B b, Take take) {
    constexpr int down = width / fragment_rows<T>;
    constexpr int across = warps / down * 8;
    const int row = warp_id() % down * fragment_rows<T>;
    const int col = warp_id() / down * 8;
    // Several fragments at once hide each other's latency.
    const auto multiply_from = [&](int first, auto count) {
      multiply_in_warp<T, Sum, decltype(count)::value>(
          depth, [&](int i, int k) { return a(row + i, k); },
          [&](int n, int k, int j) { return b(k, first + col + n * across + j); },
          [&](int n, int i, int j, T entry) { take(row + i, first + col + n * across + j, entry); });
    };
    int first = 0;
    if constexpr (most > width) {
#pragma unroll 1
      for (; first + 2 * width <= cols; first += 2 * width)
        multiply_from(first, std::integral_constant<int, 2 * width / across>());
    }
    if (first < cols) multiply_from(first, std::integral_constant<int, width / across>());
    __syncthreads();
  }

  /// sums = leaf^H [leaf, rest], and top = their first rows.
  __device__ __forceinline__ void sum_products(bool is_loaded) {
    const int count = width * (cols_ - first_);
#pragma unroll 1
    for (Index row = own_row(); row < run_.rows; row += stride()) {
      if (!is_loaded) load_strip(row);
      if (has_top(row))
        all_reduce_.broadcast(count,
                              [&](int k) { return strip(first_ - row + k % width, first_ + k / width); });
      multiply(
          cols_ - first_, strip_rows<T>, [&](int i, int k) { return conjugate(strip(k, first_ + i)); },
          [&](int k, int j) { return strip(k, first_ + j); },
          [&](int i, int j, T term) {
            // Kahan's summation, as there may be thousands of strips. `top` is free to hold the errors.
            const T before = row == own_row() ? T{} : sums()(i, j);
            if (row != own_row()) term -= top()(i, j);
            sums()(i, j) = before + term;
            top()(i, j) = (sums()(i, j) - before) - term;
          });
    }
    all_reduce_.sum(
        count, [&](int k) -> T& { return sums()(k % width, k / width); }, count,
        [&](int k) -> T& { return top()(k % width, k / width); });
  }

  /// All blocks have the same bits of the sums, and so take the same way.
  __device__ __forceinline__ Step try_cholesky() {
    constexpr Real<T> well_conditioned = 0.25;
    auto& factors = shared().factors;
    const Real<T> determinant = factors.template factor<warps>(sums(), top(), leaf_cols());
    if (determinant < well_conditioned) {
      if (!in_second_pass_) store_strip_if_resident();
      if (in_second_pass_ || determinant == 0) return Step::give_up;
      for (int j = warp_id(); j < width; j += warps) shared().spare(lane_id(), j) = sums()(lane_id(), j);
      in_second_pass_ = true;
      __syncthreads();
      if (is_resident_) divide_by_first_r();
      return Step::cholesky;
    }

    // Products of columns may be out of range where the leaf's own squares are not.
    bool in_range = true;
    for (int j = warp_id(); j < run_.cols - first_ - width; j += warps)
      in_range &= is_safe_square(size_of(sums()(lane_id(), width + j)));
    const bool updates = __syncthreads_and(in_range) && rest() > 0;
    if (updates) {
      // The rest becomes rest - V W, with W = L^-1 (top - S R^-H sums).
      multiply(
          rest(), width, [&](int i, int k) { return factors.r_inverse_adjoint(i, k); },
          [&](int k, int j) { return sums()(k, width + j); },
          [&](int i, int j, T entry) { top()(i, width + j) -= factors.signs[i] * entry; });
      multiply(
          rest(), width, [&](int i, int k) { return factors.l_inverse(i, k); },
          [&](int k, int j) { return top()(k, width + j); },
          [&](int i, int j, T entry) { sums()(i, width + j) = entry; });
    }
    const bool reflects_later = rest() > 0 && !updates;
    finish_strips(true, updates);
    if (blockIdx.x == gridDim.x / 2) write_r();
    if (blockIdx.x == gridDim.x - 1) write_t(cols_ == width || reflects_later);
    in_second_pass_ = false;
    __syncthreads();
    if (!reflects_later) return Step::next_leaf;
    all_reduce_.barrier(sums()(0, 0));
    return Step::reflect;
  }

  /// The leaf is V already, so W = T^H sums.
  __device__ __forceinline__ Step update_by_reflectors() {
    for (int j = warp_id(); j < width; j += warps) shared().spare(lane_id(), j) = t_(lane_id(), first_ + j);
    for (int j = warp_id(); j < rest(); j += warps) top()(lane_id(), j) = sums()(lane_id(), width + j);
    __syncthreads();
    multiply(
        rest(), width, [&](int i, int k) { return conjugate(shared().spare(k, i)); }, top(),
        [&](int i, int j, T entry) { sums()(i, width + j) = entry; });
    finish_strips(false, true);
    __syncthreads();
    return Step::next_leaf;
  }

  /// Turns the leaf into V, and subtracts V W from the rest. The top rows of that move to R.
  __device__ __forceinline__ void finish_strips(bool forms_v, bool updates) const {
    auto& factors = shared().factors;
    const int own = warp_id() * fragment_rows<T>;
    const auto leaf = [&](int i, int k) { return strip(own + i, first_ + k); };
#pragma unroll 1
    for (Index row = own_row(); row < run_.rows; row += stride()) {
      if (!is_resident_) load_strip(row);
      const bool is_top = row + own >= first_ && row + own < first_ + width;
      const int in_top = static_cast<int>(row + own - first_);
      if (forms_v) {
        multiply_in_warp<T, Sum, width / 8>(
            width, leaf, [&](int n, int k, int j) { return factors.m_inverse(k, 8 * n + j); },
            [&](int n, int i, int j, T entry) {
              strip(own + i, first_ + 8 * n + j) = is_top ? factors.l(in_top + i, 8 * n + j) : entry;
            });
      }
#pragma unroll 1
      for (int col = width; updates && col < cols_ - first_; col += width) {
        multiply_in_warp<T, Sum, width / 8>(
            width, leaf, [&](int n, int k, int j) { return sums()(k, col + 8 * n + j); },
            [&](int n, int i, int j, T entry) { strip(own + i, first_ + col + 8 * n + j) -= entry; });
      }
      if (updates && has_top(row)) {
        __syncthreads();
#pragma unroll 4
        for (int j = first_ + width + warp_id(); j < run_.cols; j += warps)
          r_(first_ + lane_id(), j) = std::exchange(strip(first_ - row + lane_id(), j), T{});
      }
      store_strip(row, is_resident_ || !updates ? first_ + width : cols_);
    }
  }

  __device__ void write_r() const {
    const int i = lane_id();
#pragma unroll 1
    for (int j = warp_id(); j < leaf_cols(); j += warps) {
      T entry = in_second_pass_ ? T{} : sums()(i, j);
#pragma unroll 1
      for (int k = i; in_second_pass_ && k <= j; ++k) entry += sums()(i, k) * shared().spare(k, j);
      if (i < leaf_cols()) r_(first_ + i, first_ + j) = shared().factors.signs[i] * entry;
    }
  }

  __device__ __forceinline__ void write_t(bool whole) const {
    auto& factors = shared().factors;
    const auto r_inverse_s = [&](int k, int j) {
      return conjugate(factors.r_inverse_adjoint(j, k)) * factors.signs[j];
    };
    if (const int j = threadIdx.x; !whole) {
      if (j < leaf_cols()) t_(j, first_ + j) = -top()(j, j) * r_inverse_s(j, j);
      return;
    }
    __syncthreads();
    multiply<width>(width, width, top(), r_inverse_s,
                    [&](int i, int j, T entry) { shared().spare(i, j) = entry; });
    multiply<width>(
        width, width, [&](int i, int k) { return shared().spare(i, k); },
        [&](int k, int j) { return conjugate(factors.l_inverse(j, k)); },
        [&](int i, int j, T entry) {
          if (max(i, j) < leaf_cols()) t_(i, first_ + j) = -entry;
        });
  }

  const Tile<T> run_;
  const Tile<T> r_;
  const Tile<T> t_;
  const Slots<T> slots_;
  Fault* const fault_;
  /// A multiple of `width`. Those that the run lacks are zero.
  const int cols_;
  const bool is_resident_;
  AllReduce<T, threads> all_reduce_;
  /// The leaf's first row and column. The rows above it are zero in its columns and in the rest.
  int first_ = 0;
  /// The leaf then stands for itself times the first R's inverse.
  bool in_second_pass_ = false;
};

template <class T, class Sum>
__global__ __launch_bounds__(threads, 1) void cholesky_kernel(MemberOffsets offsets, Tile<T> run, Tile<T> r,
                                                              Tile<T> t, Slots<T> slots, Fault* fault) {
  offsets.apply(run, r, t, slots, fault);
  const int first_left = Run<T, Sum>(run, r, t, slots, fault).factor_by_cholesky();
  if (global_thread() == 0) *slots.first_left = first_left;
}

/// A run of one leaf needs only the shared memory of Householder's method.
template <class T, bool overflows>
__global__ __launch_bounds__(threads, 1) void householder_kernel(MemberOffsets offsets, Tile<T> run,
                                                                 Tile<T> r, Tile<T> t, Slots<T> slots,
                                                                 Fault* fault) {
  offsets.apply(run, r, t, slots, fault);
  const int first = slots.first_left == nullptr ? 0 : *slots.first_left;
  if (first < run.cols)
    Run<T, PlainSum>(run, r, t, slots, fault).template factor_by_householder<overflows>(first);
}

template <class T>
Index strip_blocks(Index rows, GpuLimits limits) {
  return std::min<Index>(ceil_div(rows, strip_rows<T>), limits.multiprocessors);
}

}  // namespace

template <class T>
Leaves<T>::Leaves(const CudaContext& context, Index most_rows, Index cols) : context_(context) {
  using N = Native<T>;
  const GpuLimits limits = context.limits();
  if (most_rows - cols >= least_rows_below)
    held_cols_ = std::min<Index>(ceil_div(cols, width) * width, most_cols<N>);
  while (held_cols_ > 0 && Shared<N>::bytes_with(held_cols_) > limits.shared_memory) held_cols_ -= width;
  const Index blocks = householder_leaf::block_count(most_rows, limits.multiprocessors);
  householder_slots_ = blocks > 1 ? householder_leaf::slot_count(blocks) : 0;
  const Index count = householder_slots_ + AllReduce<N, threads>::slot_count(
                                               strip_blocks<N>(most_rows, limits), width * held_cols_);
  // The first holds the word between the two kernels.
  if (count > 0) slots_ = zeroed_scratch<TaggedValue<N>>(context, 1 + count);
}

template <class T>
void Leaves<T>::factor(Tile<T> run, Tile<T> r, Tile<T> t) {
  using N = Native<T>;
  const GpuLimits limits = context_.limits();
  const Index leaves = ceil_div(run.cols, width);
  const Grid by_strips{strip_blocks<N>(run.rows, limits), threads,
                       static_cast<std::size_t>(Shared<N>::bytes_with(leaves * width)), true};
  auto* const first_slot = static_cast<TaggedValue<N>*>(slots_);
  Slots<N> slots{};
  if (slots_ != nullptr) slots = {first_slot + 1, first_slot + 1 + householder_slots_};
  const auto launch_next = [&](auto kernel, Grid grid) {
    slots.rounds_used = std::exchange(rounds_used_, rounds_used_ + leaves * rounds_per_leaf);
    launch(context_, kernel, grid, native(run), native(r), native(t), slots, context_.fault());
  };

  if (held_cols_ > 0) {
    constexpr bool is_single = std::same_as<Real<T>, float>;
    using TensorSum = std::conditional_t<is_single, Tf32Sum, Fp64Sum<90>>;
    const bool has_tensor_cores = usable_capability(context_) >= (is_single ? 80 : 90);
    slots.first_left = static_cast<int*>(slots_);
    launch_next(has_tensor_cores ? cholesky_kernel<N, TensorSum> : cholesky_kernel<N, PlainSum>, by_strips);
  }
  const Index blocks = householder_leaf::block_count(run.rows, limits.multiprocessors);
  launch_next(
      run.rows > width + blocks * threads ? householder_kernel<N, true> : householder_kernel<N, false>,
      leaves > 1 ? by_strips : Grid{blocks, threads, sizeof(householder_leaf::Shared<N>), blocks > 1});
}

#define INSTANTIATE(T) template class Leaves<T>;
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
