// A thread reads one status, and its block overwrites each member that has failed. That is rare, so what
// counts is one short launch when none has.
#include "kernels/batch/failures.hpp"
#include "kernels/cuda/launch.cuh"

namespace eigentile::kernels::batch {
namespace {

__global__ void mark_failures_kernel(Failures failures) {
  const Index own = global_thread();
  if (__syncthreads_or(own < failures.count && failures.statuses[own] != Status::ok) == 0) return;
  const Index first = own - threadIdx.x;
  for (Index member = first; member < std::min<Index>(first + blockDim.x, failures.count); ++member) {
    if (failures.statuses[member] == Status::ok) continue;
    for (const ResultWords& result : failures.results) {
      for (Index word = threadIdx.x; word < result.rows * result.cols; word += blockDim.x)
        result.mark(member, word);
    }
  }
}

}  // namespace

void mark_failures(const CudaContext& context, const Failures& failures) {
  constexpr int threads = 1024;
  launch(context, mark_failures_kernel, {ceil_div(failures.count, threads), threads}, failures);
}

}  // namespace eigentile::kernels::batch
