// Reduction to tridiagonal form in one persistent kernel, with the matrix in shared memory.
//
// Columns are dealt cyclically to the blocks, and rows to a block's threads, which keep their entries of
// the vectors in registers. For each column a block makes one pass over its share: it applies the rank-2
// update that is pending from the column before, and multiplies by the new reflector. It then publishes
// its entries of that product, and the owner of the next column publishes the column. From these every
// block derives the next update and the next reflector for itself, with the same bits.
// Bound by the latency of that one exchange per column. Columns for which shared memory has no room stay
// in L2; these are each block's first, which are the first to be finished.
#include "kernels/band/tridiagonalize.hpp"
#include "kernels/cuda/exchange.cuh"
#include "kernels/cuda/warp.cuh"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels {
namespace {

constexpr int warps = 16;
constexpr int threads = warps * warp_size;
constexpr int least_columns = 4;
constexpr int max_columns = 32;

/// The columns whose products are summed together. Spills are dear: with shared memory full, L1 has little
/// room for them.
template <class T>
constexpr int batch_for = sizeof(T) <= 8 ? 8 : 4;

template <class T>
struct alignas(16) Shared {
  T product_shares[warps][max_columns];
  /// The pending update's vectors, conjugated, at this block's columns.
  T pending_v[max_columns];
  T pending_w[max_columns];
  Real<T> curvature_shares[warps];
  Real<T> tail_shares[warps];
  T first_product;
  T head;
};

/// Each block's first `count` columns.
template <class T>
struct Overflow {
  T* memory;
  int count;
};

/// `depth` is the number of rows to a thread.
template <class T, int depth>
__global__ __launch_bounds__(threads, 1) void tridiagonalize_kernel(MemberOffsets offsets, Tile<T> a,
                                                                    Tile<T> taus, Tile<double> diagonals,
                                                                    Overflow<T> overflow,
                                                                    TaggedValue<T>* slots, Fault* fault) {
  offsets.apply(a, taus, diagonals, overflow, slots, fault);
  using R = Real<T>;
  constexpr int batch = batch_for<T>;
  auto& shared = shared_instance<Shared<T>>();

  const int n = static_cast<int>(a.rows);
  const int blocks = gridDim.x;
  const int block = blockIdx.x;
  const int own_count = (n - 1 - block) / blocks + 1;
  // Both are indexed by slot.
  T* const in_global = overflow.memory + block * overflow.count * n;
  T* const in_shared = dynamic_shared<T>() - overflow.count * n;
  const auto column_at = [&](int slot) { return block + slot * blocks; };
  const auto row_at = [&](int r) { return static_cast<int>(threadIdx.x) + r * threads; };

  // Where a thread's row is also one of the block's columns, the slot of that column.
  int slot_of_row[depth];
  T v[depth] = {};
  T pending_v[depth] = {};
  T pending_w[depth] = {};
#pragma unroll
  for (int r = 0; r < depth; ++r) {
    slot_of_row[r] = row_at(r) < n && row_at(r) % blocks == block ? row_at(r) / blocks : -1;
    if (row_at(r) >= n) continue;
    for (int slot = 0; slot < own_count; ++slot) {
      (slot < overflow.count ? in_global : in_shared)[slot * n + row_at(r)] = a(row_at(r), column_at(slot));
    }
  }
  if (threadIdx.x < max_columns) shared.pending_v[threadIdx.x] = shared.pending_w[threadIdx.x] = T{};
  __syncthreads();

  SpinLimit spin_limit(fault);
  T tau{};
  int first_slot = 0;
  // The reflector in v acts on the rows from `next` on. The first one is zero.
  for (int next = 0;; ++next) {
    const unsigned round = next + 1;
    // Two sets of slots suffice: nobody sends a round before everyone has sent the one before.
    TaggedValue<T>* products = slots + (next % 2) * 2 * n;
    TaggedValue<T>* next_column = products + n;
    const auto active = [&](int r) { return row_at(r) >= next && row_at(r) < n; };

    const auto update_and_multiply = [&](T* columns, int first, int end) {
      T dots[batch] = {};
#pragma unroll
      for (int r = 0; r < depth; ++r) {
        if (!active(r)) continue;
        T entries[batch];
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          const int slot = min(first + k, end - 1);
          entries[k] = columns[slot * n + row_at(r)] - pending_v[r] * shared.pending_w[slot] -
                       pending_w[r] * shared.pending_v[slot];
        }
        if (column_at(first) == next) next_column[row_at(r)].send(entries[0], round);
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          if (first + k < end) columns[(first + k) * n + row_at(r)] = entries[k];
          dots[k] += conjugate(entries[k]) * v[r];
        }
      }
      const T sum = warp_sums(dots);
      if (lane_id() < batch && first + lane_id() < end)
        shared.product_shares[warp_id()][first + lane_id()] = sum;
    };
    for (int first = first_slot; first < overflow.count; first += batch)
      update_and_multiply(in_global, first, overflow.count);
    for (int first = max(first_slot, overflow.count); first < own_count; first += batch)
      update_and_multiply(in_shared, first, own_count);
    __syncthreads();
    if (const int slot = first_slot + threadIdx.x; slot < own_count) {
      products[column_at(slot)].send(sum_of_shares<warps>(&shared.product_shares[0][slot], max_columns),
                                     round);
    }
    if (column_at(first_slot) == next) ++first_slot;
    if (first_slot == own_count && next < n - 1) return;

    // Every row gets new values, active or not, so that the old ones hold no registers during the wait.
    const auto receive = [&](const TaggedValue<T>* from, T(&values)[depth]) {
      TaggedValue<T> fetched[depth] = {};
      const auto is_missing = [&](int r) { return active(r) && !fetched[r].is_from(round); };
      spin_limit.wait_until([&] {
#pragma unroll
        for (int r = 0; r < depth; ++r) {
          if (is_missing(r)) fetched[r] = from[row_at(r)].fetch();
        }
        bool complete = true;
#pragma unroll
        for (int r = 0; r < depth; ++r) complete &= !is_missing(r);
        return complete;
      });
#pragma unroll
      for (int r = 0; r < depth; ++r) values[r] = fetched[r].value();
    };
    T product[depth];
    T column[depth];
    // The column is sent first. Asking only for what is missing keeps L2 free for the values on their way.
    receive(next_column, column);
    receive(products, product);

    // w = tau A v - |tau|^2 (v^H A v) v / 2
    R curvature = 0;
#pragma unroll
    for (int r = 0; r < depth; ++r) {
      if (!active(r)) continue;
      curvature += real_part(conjugate(v[r]) * product[r]);
      if (row_at(r) == next) shared.first_product = product[r];
    }
    const R correction = squared_magnitude(tau) * block_sum(curvature, shared.curvature_shares) / 2;
    const T first_w = tau * shared.first_product - correction;

    const bool writes_results = first_slot == own_count || column_at(first_slot) == next + 1;
    R tail = 0;
#pragma unroll
    for (int r = 0; r < depth; ++r) {
      pending_v[r] = v[r];
      pending_w[r] = tau * product[r] - correction * v[r];
      if (!active(r)) continue;
      if (slot_of_row[r] >= 0) {
        shared.pending_v[slot_of_row[r]] = conjugate(pending_v[r]);
        shared.pending_w[slot_of_row[r]] = conjugate(pending_w[r]);
      }
      v[r] = column[r] - pending_v[r] * conjugate(first_w) - pending_w[r];
      if (row_at(r) == next && writes_results) diagonals(next, 0) = real_part(v[r]);
      if (row_at(r) == next + 1) shared.head = v[r];
      if (row_at(r) > next + 1) tail += squared_magnitude(v[r]);
    }
    tail = block_sum(tail, shared.tail_shares);

    const Reflector<T> h = make_reflector(next < n - 1 ? shared.head : T{}, tail, [&](R factor) {
      R squares = 0;
#pragma unroll
      for (int r = 0; r < depth; ++r)
        squares += row_at(r) > next + 1 && row_at(r) < n ? squared_magnitude(v[r] * factor) : 0;
      __syncthreads();
      return block_sum(squares, shared.tail_shares);
    });
    tau = h.tau;
    if (writes_results && threadIdx.x == 0) {
      diagonals(next, 1) = h.beta;
      taus(0, next) = tau;
    }
    if (next == n - 1) return;
#pragma unroll
    for (int r = 0; r < depth; ++r) {
      if (!active(r)) continue;
      v[r] = row_at(r) == next + 1 ? T(1) : v[r] * h.scale;
      if (writes_results && row_at(r) > next + 1) a(row_at(r), next) = v[r];
    }
  }
}

template <class T>
Index shared_elements(GpuLimits limits) {
  return (limits.shared_memory - static_cast<Index>(sizeof(Shared<Native<T>>))) / sizeof(T);
}

}  // namespace

template <class T>
Index largest_order_on_chip(GpuLimits limits) {
  // With less than this part of the matrix in shared memory, the two-stage reduction is faster.
  constexpr double least_part = is_complex<T> ? 0.46 : 0.64;
  const double elements = static_cast<double>(shared_elements<T>(limits) * limits.multiprocessors);
  // And so it is beyond this order, however much fits.
  constexpr Index fastest_order = std::same_as<T, std::complex<float>> ? 4 * threads : 3 * threads;
  return std::min({static_cast<Index>(std::sqrt(elements / least_part)),
                   Index{max_columns} * limits.multiprocessors, fastest_order});
}

template <class T>
void tridiagonalize(const CudaContext& context, Tile<T> a, Tile<T> taus, Tile<double> diagonals) {
  using N = Native<T>;
  const Index n = a.rows;
  const GpuLimits limits = context.limits();
  if (n > largest_order_on_chip<T>(limits)) throw InvalidArgument("the matrix does not fit on the chip");
  const Index blocks = std::min<Index>(ceil_div(n, least_columns), limits.multiprocessors);
  const Index columns = ceil_div(n, blocks);
  const Index in_shared = std::min(columns, shared_elements<T>(limits) / n);
  const Overflow<N> overflow{context.scratch<N>(n * blocks, columns - in_shared).data,
                             static_cast<int>(columns - in_shared)};
  const auto kernel = n <= 2 * threads ? tridiagonalize_kernel<N, 2> : tridiagonalize_kernel<N, 4>;
  launch(context, kernel, {blocks, threads, in_shared * n * sizeof(T), true}, native(a), native(taus),
         diagonals, overflow, zeroed_scratch<TaggedValue<N>>(context, 4 * n), context.fault());
}

#define INSTANTIATE(T)                                \
  template Index largest_order_on_chip<T>(GpuLimits); \
  template void tridiagonalize<T>(const CudaContext&, Tile<T>, Tile<T>, Tile<double>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
