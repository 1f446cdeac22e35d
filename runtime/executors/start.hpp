// Places an operation, starts what it needs, and gives it its executor.
#pragma once

#include "runtime/executors/stream/stream_executor.hpp"
#include "runtime/graph/graph.hpp"

namespace eigentile::runtime {

/// The graph must be closed before the call returns.
std::shared_ptr<Graph> start_operation(std::string name, const Call& call, const Workload& workload,
                                       const StreamOptions& options = {});
/// For a user's graph, of which nothing is known in advance.
std::shared_ptr<Graph> start_unknown_work(std::string name, const Call& call);

}  // namespace eigentile::runtime
