// The executor of an operation on distributed matrices. Every rank submits all its tasks, and runs those
// whose largest written block it owns, on its own StarPU executor.
//
// Before each task, the ranks that hold what it needs send exactly the rectangles that it lacks. A tile that
// it writes moves to its rank and stays there. What it only reads is kept until newer copies need the room.
#pragma once

#include "runtime/ranks/round.hpp"

namespace eigentile::runtime {

/// Begins the round, in which the ranks agree on what a plan may count on.
std::shared_ptr<Graph> start_on_ranks(
    std::string name, const Call& call, Placement placement,
    const std::function<std::unique_ptr<Executor>(const Placement&)>& make_local);

}  // namespace eigentile::runtime
