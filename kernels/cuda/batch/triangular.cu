// A block for each member, and a thread for each entry of a step. Bound by the barriers between the steps.
#include "kernels/batch/triangular_steps.hpp"
#include "kernels/cuda/block_team.cuh"

namespace eigentile::kernels::batch {
namespace {

struct Block : BlockTeam<int> {
  template <class T>
  __device__ bool factor(Tile<T> a) const {
    const bool is_definite = factor_unblocked(*this, a);
    // All have read the pivot that failed before any goes on to write.
    __syncthreads();
    return is_definite;
  }
  template <class T>
  __device__ void solve(Op op, ConstTile<T> r, Tile<T> b) const {
    solve_unblocked(*this, op, r, b);
  }
};

template <class Step>
__global__ void __launch_bounds__(largest_team) member_kernel(Step step) {
  Block team;
  step(team, blockIdx.x);
}

template <class Step>
void for_members(const CudaContext& context, Index count, Index rows, Index cols, const Step& step) {
  auto on_device = as_native(step);
  // Small teams are for fitting many members on a multiprocessor.
  const bool few = count <= 4 * context.limits().multiprocessors;
  launch(context, member_kernel<decltype(on_device)>, {count, few ? largest_team : team_size(rows, cols)},
         on_device);
}

}  // namespace

template <class T>
void cholesky(const CudaContext& context, const Members<T>& a, Triangle triangle, Packed<T> factor,
              StatusRow statuses) {
  for_members(context, a.count(), a.rows(), a.cols(), FactorMember<T>{a, triangle, factor, statuses});
}

template <class T>
void solve_triangular(const CudaContext& context, Op op, blas::Diagonal diagonal, const Members<T>& r,
                      const Members<T>& b, Packed<T> x, StatusRow statuses) {
  const Packed<T> copies = packed_scratch<T>(context, r.count(), r.rows(), r.cols());
  for_members(context, r.count(), x.rows, std::max(x.rows, x.cols),
              SolveMember<T>{op, diagonal, r, b, copies, x, statuses});
}

template <class T>
void reduce_pencil(const CudaContext& context, const Members<T>& a, const Members<T>& b,
                   StandardForm<T> form) {
  for_members(context, a.count(), a.rows(), a.cols(), ReduceMember<T>{a, b, form});
}

template <class T>
void restore_vectors(const CudaContext& context, StandardForm<T> form, Index count, Packed<T> vectors,
                     StatusRow statuses) {
  for_members(context, count, vectors.rows, vectors.cols, RestoreMember<T>{form, vectors, statuses});
}

template <class T>
void check_diagonal(const CudaContext& context, Tile<const T> r, StatusRow status) {
  for_each_entry(context, r.rows, 1, CheckPivot<Native<T>>{native(r), status});
}

#define INSTANTIATE(T) EIGENTILE_INSTANTIATE_TRIANGULAR(CudaContext, T)
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
