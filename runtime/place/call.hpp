// One call of the public API, which may start several operations.
#pragma once

#include <eigentile/execution.hpp>

#include "runtime/gpu/gpu.hpp"

namespace eigentile::runtime {

class Round;

/// When the results of a call are complete.
enum class Completion {
  /// When a TiledMatrix or an Operation has been waited for. Tasks may run after the call has returned.
  future,
  on_return,
  /// For the work that is queued later on the caller's stream. The host never sees a task end.
  in_stream_order,
};

class Call {
 public:
  /// `in_stream_order` becomes `on_return`, unless the caller has asked not to wait or its stream is being
  /// captured. During a capture the other two are refused. `execution` must outlive the call.
  Call(Device data, const Execution& execution, Completion wanted);
  /// This rank's part of a collective call.
  Call(Round& collective, const Execution& execution) : Call({}, execution, Completion::future) {
    round = &collective;
  }

  Device data() const { return data_; }
  const Execution& execution() const { return execution_; }
  Completion completion() const { return completion_; }
  /// Whether a matrix that fails is an error. If not, its results are NaN.
  bool throws_for_failures() const { return execution_.wait && stream_.capture == 0; }
  /// Null for host data.
  Gpu* gpu() const { return gpu_; }
  const CallersStream& stream() const { return stream_; }

  // Both are on the data's device, and usable in the order of the caller's stream.
  Buffer allocate_result(Index rows, Index cols, std::size_t element_size) const;
  /// It must be dropped before the call returns.
  Buffer allocate_workspace(Index rows, Index cols, std::size_t element_size) const;
  /// Whether workspace may be dropped while tasks that use it are still queued on the caller's stream.
  bool frees_workspace_in_stream_order() const;

  /// Null unless its matrices are distributed.
  Round* round = nullptr;

 private:
  Device data_;
  const Execution& execution_;
  Completion completion_;
  Gpu* gpu_ = nullptr;
  CallersStream stream_;
};

}  // namespace eigentile::runtime
