// What the runtime charges for a task.
#pragma once

#include "bench/solvers/result.hpp"

namespace eigentile::bench {

/// Fills in the time per task of a chain of empty ones, each of which depends on the one before.
void measure_task_chain(Device data, const Repeats& repeats, Result& result);

}  // namespace eigentile::bench
