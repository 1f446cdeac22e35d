// Bulge chasing in one cooperative kernel, for the windows that systolic_chase.cu does not take.
//
// Blocks take sweeps in turn, and each trails the sweep before it by two steps, through a counter that is
// released after a step and acquired before one. In a step a lane is a row, and a warp holds four columns
// of each of the two 32 x 32 blocks. The band stays in L2. Bound by the latency of two steps per sweep.
#include "kernels/band/band.hpp"
#include "kernels/cuda/band/systolic_chase.hpp"
#include "kernels/cuda/band/warp_reflector.cuh"
#include "kernels/cuda/exchange.cuh"

namespace eigentile::kernels {
namespace {

static_assert(band_width == warp_size);
constexpr int warps = 8;
constexpr int threads = warps * warp_size;
constexpr int share = warp_size / warps;
constexpr int sweep_finished = std::numeric_limits<int>::max();

__device__ int column_at(int k) { return warp_id() * share + k; }

/// a = H^H a
template <class T>
__device__ void reflect_rows(const WarpReflector<T>& h, T (&a)[share]) {
  T dots[share];
#pragma unroll
  for (int k = 0; k < share; ++k) dots[k] = conjugate(h.v) * a[k];
  const T multiple = conjugate(h.tau) * warp_sums(dots);
#pragma unroll
  for (int k = 0; k < share; ++k) a[k] -= h.v * from_lane(multiple, k);
}

/// This lane's entry of a v. Has a barrier, before which the block may publish other things too.
template <class T>
__device__ T times_vector(const T (&a)[share], T v, T (&shares)[warps][warp_size]) {
  T sum{};
#pragma unroll
  for (int k = 0; k < share; ++k) sum += a[k] * from_lane(v, column_at(k));
  shares[warp_id()][lane_id()] = sum;
  __syncthreads();
  return sum_of_shares<warps>(&shares[0][lane_id()], warp_size);
}

/// a -= x y^H
template <class T>
__device__ void subtract_outer(T (&a)[share], T x, T y) {
#pragma unroll
  for (int k = 0; k < share; ++k) a[k] -= x * conjugate(from_lane(y, column_at(k)));
}

template <class T>
struct Shared {
  T beside_shares[warps][warp_size];
  T diagonal_shares[warps][warp_size];
  T first_column[warp_size];
  T first_row[warp_size];
};

/// Returns the reflector that the next step must apply from the right.
template <class T, Problem problem>
__device__ WarpReflector<T> chase_step(Tile<T> beside, Tile<T> diagonal, const WarpReflector<T>& previous,
                                       T* left, T* right, Shared<T>& shared) {
  const int i = lane_id();
  const int rows = static_cast<int>(diagonal.rows);
  T b[share];
  T d[share];
#pragma unroll
  for (int k = 0; k < share; ++k) {
    const int j = column_at(k);
    b[k] = i < rows && j < beside.cols ? beside(i, j) : T{};
    const bool mirrored = problem == Problem::tridiagonal && i < j;
    d[k] = i < rows && j < rows ? diagonal(mirrored ? j : i, mirrored ? i : j) : T{};
    if (mirrored) d[k] = conjugate(d[k]);
    if (problem == Problem::tridiagonal && i == j) d[k] = real_part(d[k]);
  }

  if (warp_id() == 0) shared.first_column[i] = b[0];
  const T product = previous.tau * times_vector(b, previous.v, shared.beside_shares);
  const auto h = WarpReflector<T>::clearing(shared.first_column[i] - product);
  subtract_outer(b, product, previous.v);
  reflect_rows(h, b);
  if (warp_id() == 0) b[0] = h.cleared();
  if (warp_id() == 0) h.store(left, rows);
#pragma unroll
  for (int k = 0; k < share; ++k) {
    if (i < rows && column_at(k) < beside.cols) beside(i, column_at(k)) = b[k];
  }

  WarpReflector<T> next = h;
  if constexpr (problem == Problem::tridiagonal) {
    const T p = times_vector(d, h.v, shared.diagonal_shares);
    const T w = h.tau * p - squared_magnitude(h.tau) * warp_sum(real_part(conjugate(h.v) * p)) / 2 * h.v;
    subtract_outer(d, h.v, w);
    subtract_outer(d, w, h.v);
  } else {
    reflect_rows(h, d);
#pragma unroll
    for (int k = 0; k < share; ++k) {
      if (i == 0) shared.first_row[column_at(k)] = conjugate(d[k]);
    }
    __syncthreads();
    next = WarpReflector<T>::clearing(shared.first_row[i]);
    if (warp_id() == 0) next.store(right, rows);
    subtract_outer(d, next.tau * times_vector(d, next.v, shared.diagonal_shares), next.v);
#pragma unroll
    for (int k = 0; k < share; ++k) {
      if (i == 0) d[k] = T(column_at(k) == 0 ? next.beta : 0);
    }
  }
#pragma unroll
  for (int k = 0; k < share; ++k) {
    const int j = column_at(k);
    if (i < rows && j < rows && (problem == Problem::bidiagonal || j <= i)) diagonal(i, j) = d[k];
  }
  return next;
}

template <class T, Problem problem>
__global__ __launch_bounds__(threads) void chase_kernel(MemberOffsets offsets, ChaseWindow window,
                                                        Band<T> band, Tile<T> left, Tile<T> right,
                                                        int* steps_done, Fault* fault) {
  offsets.apply(window, band, left, right, steps_done, fault);
  auto& shared = shared_instance<Shared<T>>();
  SpinLimit spin_limit(fault);
  for (Index j = blockIdx.x; j < window.sweeps.size(); j += gridDim.x) {
    const Index sweep = window.sweeps.begin + j;
    const Range steps = window.steps_of(sweep);
    WarpReflector<T> previous;
    if (steps.begin > 0 && steps.size() > 0) {
      previous = WarpReflector<T>::load(&right(sweep + 1 + (steps.begin - 1) * band_width, j));
    }
    for (Index step = steps.begin; step < steps.end; ++step) {
      // Another warp than the one that releases, so that the two overlap.
      if (threadIdx.x == warp_size && j > 0) {
        spin_limit.wait_until([&] { return load_acquire(steps_done + j - 1) >= step + 2; });
      }
      __syncthreads();
      const Index row = sweep + 1 + step * band_width;
      const Index rows = std::min(Index{band_width}, window.order - row);
      const Index cols = step == 0 ? 1 : band_width;
      previous =
          chase_step<T, problem>(band.block(row, row - cols, rows, cols), band.block(row, row, rows, rows),
                                 previous, &left(row, j), &right(row, j), shared);
      __syncthreads();
      if (threadIdx.x == 0 && step + 1 < steps.end) store_release(steps_done + j, static_cast<int>(step + 1));
    }
    if (threadIdx.x == 0) store_release(steps_done + j, sweep_finished);
  }
}

}  // namespace

template <class T>
void chase_bulges(const CudaContext& context, ChaseWindow window, Tile<T> band, Tile<T> left, Tile<T> right) {
  if (try_systolic_chase(context, window, band, left, right)) return;
  const bool one_sided = window.problem == Problem::tridiagonal;
  const auto kernel = one_sided ? chase_kernel<Native<T>, Problem::tridiagonal>
                                : chase_kernel<Native<T>, Problem::bidiagonal>;
  const Index concurrent_sweeps = ceil_div(window.order - window.sweeps.begin, 2 * band_width) + 1;
  const Index blocks = std::min({window.sweeps.size(), concurrent_sweeps,
                                 Index{resident_blocks(kernel, threads)} * context.limits().multiprocessors});
  launch(context, kernel, {blocks, threads, 0, true}, window, {native(band), window.columns().begin},
         native(left), native(one_sided ? left : right), zeroed_scratch<int>(context, window.sweeps.size()),
         context.fault());
}

#define INSTANTIATE(T) \
  template void chase_bulges<T>(const CudaContext&, ChaseWindow, Tile<T>, Tile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
