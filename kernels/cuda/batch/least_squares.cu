// A block for each member, and a thread for each entry of a step. The factorisations take nearly all the
// time.
#include "kernels/batch/least_squares.hpp"
#include "kernels/cuda/batch/team.cuh"

namespace eigentile::kernels::batch {
namespace {

constexpr int most_threads = 256;

struct BlockTeam {
  template <class Action>
  __device__ static void once(Action action) {
    if (threadIdx.x == 0) action();
    __syncthreads();
  }
  __device__ static double maximum(double mine) {
    __shared__ double of_warps[most_threads / warp_size];
    return team_max(mine, of_warps);
  }
  template <class Action>
  __device__ static void for_each(Index rows, Index cols, Action action) {
    for_entries(static_cast<int>(rows), static_cast<int>(cols), action);
  }
  template <class T>
  __device__ static T entry(Op op, Tile<T> a, Index i, Index j) {
    return op == Op::none ? a(i, j) : conjugate(a(j, i));
  }
  template <class T>
  __device__ static void multiply(Op op, Tile<T> a, Tile<T> b, Tile<T> c) {
    for_each(c.rows, c.cols, [&](int i, int j) {
      T sum{};
      for (int k = 0; k < b.rows; ++k) sum += entry(op, a, i, k) * b(k, j);
      c(i, j) = sum;
    });
  }
  /// The diagonal of r is real.
  template <class T>
  __device__ static void substitute(Op op, Tile<T> r, Tile<T> b) {
    for (Index step = 0; step < r.rows; ++step) {
      const Index k = op == Op::none ? r.rows - 1 - step : step;
      for_each(b.cols, 1, [&](int j, int) { b(k, j) /= real_part(r(k, k)); });
      for_each(r.rows - 1 - step, b.cols, [&](int unsolved, int j) {
        const Index i = op == Op::none ? unsolved : k + 1 + unsolved;
        b(i, j) -= entry(op, r, i, k) * b(k, j);
      });
    }
  }
};

template <class T>
__global__ void load_kernel(LeastSquares<T> problem) {
  BlockTeam team;
  problem.load(team, blockIdx.x);
}

template <class T>
__global__ void __launch_bounds__(most_threads) solve_kernel(LeastSquares<T> problem) {
  BlockTeam team;
  problem.solve(team, blockIdx.x);
}

}  // namespace

template <class T>
void lstsq(const CudaContext& context, const Members<T>& a, const Members<T>& b, double rcond,
           Solutions<T> out, StatusRow statuses) {
  const LeastSquares<T> problem = reserve_least_squares(context, a, b, rcond, out, statuses);
  const Grid grid{a.count(), std::min(team_size(a.rows(), a.cols() + b.cols()), most_threads)};
  launch(context, load_kernel<Native<T>>, grid, as_native(problem));
  factor(context, problem);
  launch(context, solve_kernel<Native<T>>, grid, as_native(problem));
}

#define INSTANTIATE(T)                                                                                   \
  template void lstsq<T>(const CudaContext&, const Members<T>&, const Members<T>&, double, Solutions<T>, \
                         StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
