// A block for each member, and a thread for each entry of a step. The factorisations take nearly all the
// time.
#include "kernels/batch/least_squares.hpp"
#include "kernels/cuda/block_team.cuh"

namespace eigentile::kernels::batch {
namespace {

constexpr int most_threads = largest_team;

template <class Problem, class Step>
__global__ void __launch_bounds__(most_threads) step_kernel(Problem problem) {
  BlockTeam<int> team;
  problem(Step{}, team, blockIdx.x);
}

struct Blocks {
  const CudaContext& context;

  template <class Problem, class Step>
  void run(const Problem& problem, Step, Index count, Index rows, Index cols) const {
    const auto on_device = as_native(problem);
    // Small teams are for fitting many members on a multiprocessor.
    const bool few = count <= 4 * context.limits().multiprocessors;
    launch(context, step_kernel<std::remove_const_t<decltype(on_device)>, Step>,
           {count, few ? most_threads : std::min(team_size(rows, cols), most_threads / 2)}, on_device);
  }
  static bool knows_all(const bool* /*flags*/, Index /*count*/) { return false; }
};

}  // namespace

template <class T>
void lstsq(const CudaContext& context, const Members<T>& a, const Members<T>& b, double rcond,
           Solutions<T> out, StatusRow statuses) {
  solve_least_squares(Blocks{context}, a, b, rcond, out, statuses);
}

#define INSTANTIATE(T)                                                                                   \
  template void lstsq<T>(const CudaContext&, const Members<T>&, const Members<T>&, double, Solutions<T>, \
                         StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
