// The planner of batches. All their tuning constants stand in plan.cpp, and their costs beside the codelets.
#pragma once

#include "algorithms/solvers/description.hpp"

namespace eigentile::algorithms::batch {

/// Members of one shape.
struct Group {
  /// Folded.
  std::vector<Array> inputs{};
  Index count = 0;
  Problem problem;
  /// Both are packed, unless there is only one member.
  std::vector<Array> results{};
  Array statuses{};
};

/// The members in a chunk for each kind of worker, or zero if it gets none. If both are zero, each member is
/// an operation of its own.
struct Chunking {
  Index for_core = 0;
  Index for_gpu = 0;
  /// Unless this is above one: then so many run in lock-step.
  Index in_lockstep = 1;
  /// For `Chunk::is_few`.
  bool is_few = false;

  bool in_chunks() const { return for_core > 0 || for_gpu > 0; }
};

/// Enough to keep both streams busy while the host copies.
inline constexpr Index gpu_chunks_in_flight = 3;
/// Members that are operations of their own, for each GPU.
inline constexpr Index operations_in_flight = 3;

runtime::Workload workload_of(std::span<const Group> groups);
/// `all` is the work of the whole call.
Chunking plan_chunks(const Group& group, const runtime::Workload& all, const runtime::Placement& placement,
                     std::optional<Tiling> tiling);

}  // namespace eigentile::algorithms::batch
