// The part of a batch that one task solves. Each chunk has matrices of its own over the batch's memory, so
// only those in flight take room on a GPU.
#pragma once

#include <eigentile/status.hpp>

#include "algorithms/calls/arrays.hpp"
#include "algorithms/graph/builder.hpp"
#include "codelets/batch/layout.hpp"

namespace eigentile::algorithms::batch {

struct Chunk {
  std::vector<detail::Block> inputs;
  std::vector<codelets::batch::Layout> layouts;
  std::vector<detail::Block> results;
  /// Empty for a lone matrix, whose failure fails its operation.
  detail::Block statuses;
  /// Chunks take a GPU's two streams in turn, so that one's copies and serial steps hide behind the other.
  bool on_other_stream = false;
  /// Its members are too few to keep a GPU busy, so their kernel is chosen for latency.
  bool is_few = false;
  /// Is set if a member fails, unless it is null.
  std::shared_ptr<Fault> failure_flag;

  template <class T>
  Region<T> input(std::size_t number) const {
    return Region<T>(inputs[number]);
  }
  template <class T>
  Region<T> result(std::size_t number) const {
    return Region<T>(results[number]);
  }
  template <class Codelet>
  void submit(GraphBuilder& graph, const auto&... arguments) const {
    graph.submit_as<Codelet>(on_other_stream, arguments..., Region<Status>(statuses), failure_flag);
  }
};

/// The most members from `begin` on that a chunk can have. The inputs are folded.
Index longest_chunk(std::span<const Array> inputs, Index begin);

/// The results and the statuses are packed. If the chunk `may_travel` to a GPU, members that lie far apart
/// are packed first.
Chunk make_chunk(std::span<const Array> inputs, std::span<const Array> results, const Array& statuses,
                 Range members, bool may_travel);

}  // namespace eigentile::algorithms::batch
