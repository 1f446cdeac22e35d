#pragma once

#include <eigentile/error.hpp>
#include <memory>

#include "kernels/batch/solvers.hpp"

namespace eigentile::codelets::batch {

using kernels::batch::StatusRow;
/// For `StatusRow::flag`.
using FailureFlag = std::shared_ptr<Fault>;

template <class AnyContext>
inline constexpr bool is_gpu = std::derived_from<std::remove_cvref_t<AnyContext>, CudaContext>;

/// Calls `solve(StatusRow)`. A lone matrix has no `statuses`, and fails its operation instead.
void with_statuses(const CpuContext&, Tile<Status> statuses, const FailureFlag& flag, const auto& solve) {
  if (!statuses.empty()) return solve(StatusRow{statuses.data, flag.get()});
  Status status = Status::ok;
  solve(StatusRow{&status});
  if (status == Status::non_finite) throw NonFiniteInput("the input contains NaN or Inf");
  if (status == Status::not_positive_definite)
    throw NotPositiveDefinite("the input is not positive definite");
  if (status == Status::singular) throw SingularMatrix("the input is singular");
  if (status != Status::ok) throw NumericalError("an iteration did not converge");
}

void with_statuses(const CudaContext& context, Tile<Status> statuses, const FailureFlag& flag,
                   const auto& solve) {
  solve(statuses.empty() ? StatusRow{context.scratch<Status>(1).data, context.fault()}
                         : StatusRow{statuses.data, flag.get()});
}

/// For a step of a tiled algorithm: calls `step(StatusRow)`, and fails the operation with what that sets.
void with_operations_status(const CpuContext& context, const auto& step) {
  with_statuses(context, {}, nullptr, step);
}

/// The fault serves as the status, so that the step can leave an earlier one.
void with_operations_status(const CudaContext& context, const auto& step) {
  step(StatusRow{reinterpret_cast<Status*>(context.fault())});
}

}  // namespace eigentile::codelets::batch
