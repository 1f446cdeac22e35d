// One matrix as an operation of its own: by its solver's tiled algorithm, or as a chunk of one.
#pragma once

#include "algorithms/solvers/description.hpp"

namespace eigentile::algorithms {

class StartedMember {
 public:
  /// The results are packed or, for a tiled algorithm, column-major. In a call that completes in stream
  /// order, a failure goes to `status`. With `lockstep`, these are the first of several members.
  StartedMember(const Solver& solver, const Problem& problem, const Call& call, std::span<const Array> inputs,
                std::span<const Array> results, Status* status = nullptr,
                std::optional<detail::Lockstep> lockstep = {});
  StartedMember(const StartedMember&) = delete;
  StartedMember& operator=(const StartedMember&) = delete;
  /// Cancels an operation that is still its own, which must not go on using the caller's memory.
  ~StartedMember();

  /// Waits, brings the results to their arrays, and throws the failure.
  void wait();
  /// The same, but returns a failure that has a status.
  Status wait_for_status();
  /// Leaves the operation to whoever holds its results.
  std::vector<detail::Block> release();

 private:
  std::shared_ptr<runtime::Graph> graph_;
  std::vector<detail::Block> results_;
};

}  // namespace eigentile::algorithms
