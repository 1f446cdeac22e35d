#include "kernels/batch/solvers.hpp"
#include "kernels/cuda/launch.cuh"

namespace eigentile::kernels::batch {
namespace {

struct FlagFailure {
  Tile<const Status> statuses;
  Fault* flag;

  __device__ void operator()(Index k, Index) const {
    if (statuses(0, k) != Status::ok) *flag = fault_of(statuses(0, k));
  }
};

}  // namespace

void flag_failures(const CudaContext& context, Tile<const Status> statuses, Fault* flag) {
  for_each_entry(context, statuses.cols, 1, FlagFailure{statuses, flag});
}

void require_ok(const CudaContext& context, const Status* status) {
  flag_failures(context, {status, 1, 1, 1}, context.fault());
}

}  // namespace eigentile::kernels::batch
