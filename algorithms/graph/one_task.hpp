// A lone matrix as a chunk of one, for the codelets of batches.
#pragma once

#include <eigentile/status.hpp>

#include "algorithms/graph/source.hpp"
#include "codelets/batch/layout.hpp"
#include "codelets/batch/statuses.hpp"

namespace eigentile::algorithms {

template <class T>
codelets::batch::Layout whole_layout(const Source<T>& source) {
  return {.rows = source.rows(), .cols = source.cols(), .whole_tile = source.orientation};
}

/// A failure fails the operation.
template <class Codelet, class T>
void submit_whole(GraphBuilder& graph, const Source<T>& source, const auto&... arguments) {
  graph.stage("one task");
  graph.submit<Codelet>(source.stored, whole_layout(source), arguments..., Region<Status>(),
                        codelets::batch::FailureFlag());
}

}  // namespace eigentile::algorithms
