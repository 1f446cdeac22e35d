// The stream executor, for data and workspace on one GPU.
//
// The calling thread launches each task's kernels as it is submitted. They go on the caller's stream until
// the first critical task of a long operation. From then on they go on two side streams, the critical path's
// and the rest's, with events for the graph's edges between them, and the caller's stream joins both at the
// end. No other thread takes part, and no lock is held across operations.
//
// The host watches tasks end only to report their times, and to sleep rather than let CUDA spin on a full
// queue. So a call can return at once, and a CUDA graph can capture it.
#pragma once

#include <eigentile/detail/lockstep.hpp>
#include <eigentile/status.hpp>
#include <optional>

#include "runtime/graph/executor.hpp"
#include "runtime/place/placement.hpp"

namespace eigentile::runtime {

struct StreamOptions {
  /// For a call that completes in stream order: where on the GPU the operation's status goes.
  Status* status = nullptr;
  /// The workspace matrices outlive the operation, as the reflectors of `qr_factor` do.
  bool keeps_workspace = false;
  /// With the inputs, the results and the row of statuses, which then takes every failure.
  std::optional<detail::Lockstep> lockstep{};
};

std::unique_ptr<Executor> make_stream_executor(const Call& call, const Placement& placement,
                                               const StreamOptions& options);

}  // namespace eigentile::runtime
