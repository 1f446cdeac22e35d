// Runs one task. Nothing is thrown from here: a failure goes to the task's operation.
#pragma once

#include <exception>
#include <memory>

#include "runtime/place/task.hpp"

namespace eigentile::runtime {

inline bool is_empty(const detail::Access& access) {
  return access.block.rows == 0 || access.block.cols == 0;
}

/// For a handler: the exception in flight, as the operation's caller is to get it.
std::exception_ptr current_failure() noexcept;

/// Runs a placed task on this thread's core, or queues it on its GPU.
void execute(std::unique_ptr<Task> task) noexcept;

/// The inline executor: places the task, and executes it under a token of the caller's.
void execute_inline(std::unique_ptr<Task> task) noexcept;

}  // namespace eigentile::runtime
