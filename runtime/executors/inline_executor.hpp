// The inline executor: the calling thread runs each task as it is submitted, or queues it on the GPU.
#pragma once

#include "runtime/graph/executor.hpp"
#include "runtime/place/placement.hpp"

namespace eigentile::runtime {

/// For GPU data, this first sleeps until the caller's stream has caught up.
std::unique_ptr<Executor> make_inline_executor(const Call& call, const Placement& placement);

}  // namespace eigentile::runtime
