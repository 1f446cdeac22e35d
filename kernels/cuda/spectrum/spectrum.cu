// Values without vectors, by multisection: a group of lanes counts the eigenvalues below as many points, and
// so cuts one value's interval into parts. Bound by the latency of the Sturm sequence's divisions. Singular
// values are the eigenvalues of the tridiagonal matrix of order 2n with a zero diagonal that has the
// bidiagonal's entries, in turn, beside it.
#include "kernels/cuda/spectrum/rank.cuh"
#include "kernels/cuda/spectrum/sturm.cuh"
#include "kernels/spectrum/spectrum.hpp"

namespace eigentile::kernels {
namespace {

using Ordinal = Ordinals<double>::Ordinal;

struct FormRow {
  Problem problem;
  Tile<const double> diagonals;
  SturmRow<double>* rows;

  __device__ void operator()(Index i, Index) const {
    const bool tridiagonal = problem == Problem::tridiagonal;
    rows[i] = sturm_row<double>(
        i, [&](Index k) { return tridiagonal ? diagonals(k, 0) : 0; },
        [&](Index k) { return tridiagonal ? diagonals(k, 1) : diagonals(k / 2, k % 2); });
  }
};

constexpr int threads = 128;

/// For a whole block, which loads the next rows while it works through those in shared memory.
__device__ int count_up_to(const SturmRow<double>* rows, int order, double x) {
  __shared__ SturmRow<double> staged[threads];
  const auto fetch = [&](int first) { return rows[min(first + static_cast<int>(threadIdx.x), order - 1)]; };
  SturmCount<double> sturm{x};
  SturmRow<double> next = fetch(0);
  for (int first = 0; first < order; first += threads) {
    staged[threadIdx.x] = next;
    __syncthreads();
    next = fetch(first + threads);
    sturm.add(staged, min(threads, order - first));
    __syncthreads();
  }
  return sturm.count;
}

/// `points` lanes take each value, until its interval holds at most `resolution` numbers.
__global__ void multisect_kernel(Problem problem, const SturmRow<double>* rows, int order, Index first,
                                 int points, Ordinal resolution, Tile<double> values) {
  const Index k = std::min(global_thread() / points, values.rows - 1);
  const int point = lane_id() % points;
  const bool tridiagonal = problem == Problem::tridiagonal;
  const Index wanted = tridiagonal ? first + k : order - 1 - (first + k);
  // The value lies above `low`, and not above `high`.
  Ordinal low = tridiagonal ? Ordinals<double>::lowest : Ordinals<double>::zero - 1;
  Ordinal high = Ordinals<double>::highest;
  for (Ordinal step = high - low; step > resolution;) {
    step = (step + points) / (points + 1);
    const auto point_at = [&](int number) { return low + std::min(number * step, high - low); };
    const bool below = count_up_to(rows, order, Ordinals<double>::number(point_at(point + 1))) <= wanted;
    const unsigned group = __ballot_sync(all_lanes, below) >> (lane_id() - point);
    const int passed = __popc(group << (warp_size - points));
    const Ordinal next_low = point_at(passed);
    high = point_at(passed + 1);
    low = next_low;
  }
  if (global_thread() == k * points) values[k] = Ordinals<double>::number(high - (high - low) / 2);
}

__global__ void sort_kernel(double sign, Tile<const double> values, double* sorted, Index* order) {
  const Index i = global_thread() / warp_size;
  if (i >= values.rows) return;
  const Index place = warp_rank({0, values.rows}, i, [&](Index k) { return sign * values[k]; });
  sorted[place] = values[i];
  order[place] = i;
}

}  // namespace

void find_values(const CudaContext& context, Problem problem, ConstTile<double> diagonals, Index first,
                 double epsilon, Tile<double> values) {
  const Index order = diagonals.rows * (problem == Problem::tridiagonal ? 1 : 2);
  SturmRow<double>* rows = context.scratch<SturmRow<double>>(order).data;
  for_each_entry(context, order, 1, FormRow{problem, diagonals, rows});
  // More points take fewer rounds, and cost nothing while the divisions' latency leaves the chip idle.
  constexpr Index free_lanes_per_multiprocessor = 256;
  int points = warp_size;
  while (points > 8 &&
         values.rows * points > free_lanes_per_multiprocessor * context.limits().multiprocessors)
    points /= 2;
  const auto resolution =
      static_cast<Ordinal>(std::ceil(epsilon / std::numeric_limits<double>::epsilon() / 4));
  launch(context, multisect_kernel, {ceil_div(values.rows * points, threads), threads}, problem, rows,
         static_cast<int>(order), first, points, resolution, values);
}

void sort_values(const CudaContext& context, Problem problem, ConstTile<double> values, Tile<double> sorted,
                 Tile<Index> order) {
  launch(context, sort_kernel, one_per_item(values.rows, warp_size), problem == Problem::tridiagonal ? 1 : -1,
         values, sorted.data, order.data);
}

}  // namespace eigentile::kernels
