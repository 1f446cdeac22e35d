// Values without vectors, by multisection: a group of lanes counts the eigenvalues below as many points, and
// so cuts one value's interval into parts. Bound by the latency of the Sturm sequence's divisions. Singular
// values are the eigenvalues of the tridiagonal matrix of order 2n with a zero diagonal that has the
// bidiagonal's entries, in turn, beside it.
#include "kernels/cuda/spectrum/rank.cuh"
#include "kernels/cuda/spectrum/sturm.cuh"
#include "kernels/spectrum/spectrum.hpp"

namespace eigentile::kernels {
namespace {

template <class R>
struct FormRow {
  Problem problem;
  Tile<const double> diagonals;
  SturmRow<R>* rows;

  __device__ void operator()(Index i, Index) const {
    const bool tridiagonal = problem == Problem::tridiagonal;
    rows[i] = sturm_row<R>(
        i, [&](Index k) { return static_cast<R>(tridiagonal ? diagonals(k, 0) : 0); },
        [&](Index k) { return static_cast<R>(tridiagonal ? diagonals(k, 1) : diagonals(k / 2, k % 2)); });
  }
};

constexpr int threads = 128;

/// For a whole block, which loads the next rows while it works through those in shared memory.
template <class R>
__device__ int count_up_to(const SturmRow<R>* rows, int order, R x) {
  __shared__ SturmRow<R> staged[threads];
  const auto fetch = [&](int first) { return rows[min(first + static_cast<int>(threadIdx.x), order - 1)]; };
  SturmCount<R> sturm{x};
  SturmRow<R> next = fetch(0);
  for (int first = 0; first < order; first += threads) {
    staged[threadIdx.x] = next;
    __syncthreads();
    next = fetch(first + threads);
    sturm.add(staged, min(threads, order - first));
    __syncthreads();
  }
  return sturm.count;
}

/// `points` lanes take each value, until its interval holds one number.
template <class R>
__global__ void multisect_kernel(MemberOffsets offsets, Problem problem, const SturmRow<R>* rows, int order,
                                 Index first, int points, Tile<double> values) {
  offsets.apply(problem, rows, order, first, points, values);
  using Ordinal = Ordinals<R>::Ordinal;
  const Index k = std::min(global_thread() / points, values.rows - 1);
  const int point = lane_id() % points;
  const bool tridiagonal = problem == Problem::tridiagonal;
  const Index wanted = tridiagonal ? first + k : order - 1 - (first + k);
  // The value lies above `low`, and not above `high`.
  Ordinal low = tridiagonal ? Ordinals<R>::lowest : Ordinals<R>::zero - 1;
  Ordinal high = Ordinals<R>::highest;
  for (Ordinal step = high - low; step > 1;) {
    step = (step + points) / (points + 1);
    const auto point_at = [&](int number) { return low + std::min(number * step, high - low); };
    const bool below = count_up_to(rows, order, Ordinals<R>::number(point_at(point + 1))) <= wanted;
    const unsigned group = __ballot_sync(all_lanes, below) >> (lane_id() - point);
    const int passed = __popc(group << (warp_size - points));
    const Ordinal next_low = point_at(passed);
    high = point_at(passed + 1);
    low = next_low;
  }
  if (global_thread() == k * points) values[k] = Ordinals<R>::number(high);
}

template <class R>
__global__ void sort_kernel(MemberOffsets offsets, R sign, Tile<const R> values, double* sorted,
                            Index* order) {
  offsets.apply(sign, values, sorted, order);
  const Index i = global_thread() / warp_size;
  if (i >= values.rows) return;
  const Index place = warp_rank({0, values.rows}, i, [&](Index k) { return sign * values[k]; });
  sorted[place] = values[i];
  order[place] = i;
}

}  // namespace

template <class R>
void find_values(const CudaContext& context, Problem problem, ConstTile<double> diagonals, Index first,
                 Tile<double> values) {
  const Index order = diagonals.rows * (problem == Problem::tridiagonal ? 1 : 2);
  SturmRow<R>* rows = context.scratch<SturmRow<R>>(order).data;
  for_each_entry(context, order, 1, FormRow<R>{problem, diagonals, rows});
  // More points take fewer rounds, and cost nothing while the divisions' latency leaves the chip idle.
  constexpr Index free_lanes_per_multiprocessor = 256;
  int points = warp_size;
  while (points > 8 &&
         values.rows * points > free_lanes_per_multiprocessor * context.limits().multiprocessors)
    points /= 2;
  launch(context, multisect_kernel<R>, {ceil_div(values.rows * points, threads), threads}, problem, rows,
         static_cast<int>(order), first, points, values);
}

template <class R>
void sort_values(const CudaContext& context, Problem problem, ConstTile<R> values, Tile<double> sorted,
                 Tile<Index> order) {
  launch(context, sort_kernel<R>, one_per_item(values.rows, warp_size),
         problem == Problem::tridiagonal ? 1 : -1, values, sorted.data, order.data);
}

#define INSTANTIATE(R)                                                                               \
  template void find_values<R>(const CudaContext&, Problem, ConstTile<double>, Index, Tile<double>); \
  template void sort_values<R>(const CudaContext&, Problem, ConstTile<R>, Tile<double>, Tile<Index>);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE)

}  // namespace eigentile::kernels
