// The StarPU executor. StarPU derives the dependencies from the tasks' access modes, and runs the tasks on
// its workers under our scheduler.
#pragma once

#include "runtime/graph/executor.hpp"
#include "runtime/place/placement.hpp"

namespace eigentile::runtime {

/// False in the child of a process that had started StarPU: its threads are gone.
bool starpu_is_usable();
/// Starts the workers that an operation needs, or as many as the system allows. Throws ResourceError if that
/// is none for the CPUs, or none for one of its GPUs.
void start_starpu(const Placement& placement);
/// For a budget that has grown: starts more workers if StarPU runs, and the system allows.
void add_cpu_workers(int budget) noexcept;
/// Ends the workers, unless a task is in flight. The next task starts them again.
void stop_starpu();

/// For GPU data, no task begins before the caller's stream has caught up.
std::unique_ptr<Executor> make_starpu_executor(const Call& call, const Placement& placement);

}  // namespace eigentile::runtime
