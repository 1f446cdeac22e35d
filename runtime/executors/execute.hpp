// Runs one task, for the inline and StarPU executors. A failure goes to the task's operation.
#pragma once

#include <memory>

#include "runtime/place/task.hpp"

namespace eigentile::runtime {

/// Runs a placed task on this thread's core, or queues it on its GPU's shared streams.
void execute(std::unique_ptr<Task> task) noexcept;

}  // namespace eigentile::runtime
