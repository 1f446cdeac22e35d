#include "runtime/cores/backlog.hpp"

#include <cstdlib>

#include "runtime/cores/inside_task.hpp"
#include "runtime/os/fork.hpp"

namespace eigentile::runtime {

std::uint64_t Backlog::add_task(std::size_t operation_bytes) {
  const std::lock_guard lock(mutex_);
  ++tasks_;
  operations_ += operation_bytes > 0 ? 1 : 0;
  bytes_ += operation_bytes;
  return ++submitted_;
}

void Backlog::remove_task(std::uint64_t sequence, std::size_t operation_bytes) {
  const std::lock_guard lock(mutex_);
  --tasks_;
  operations_ -= operation_bytes > 0 ? 1 : 0;
  bytes_ -= operation_bytes;
  const bool drained = sequence <= last_drained_ && --left_to_drain_ == 0;
  // A submitter that woke for every free place would cost two context switches a task.
  if (drained || tasks_ == 0 || tasks_ == max_tasks * 7 / 8 || operation_bytes > 0) shrunk_.notify_all();
}

bool Backlog::is_full(bool for_new_operation) const {
  return tasks_ >= max_tasks || (for_new_operation && operations_ >= max_operations && bytes_ > max_bytes);
}

bool Backlog::has_room(bool for_new_operation) {
  const std::lock_guard lock(mutex_);
  return !is_full(for_new_operation);
}

bool Backlog::wait_for_room(bool for_new_operation, Clock::duration timeout) {
  std::unique_lock lock(mutex_);
  return shrunk_.wait_for(lock, timeout, [&] { return !is_full(for_new_operation); });
}

void Backlog::drain() {
  std::unique_lock lock(mutex_);
  last_drained_ = submitted_;
  left_to_drain_ = tasks_;
  shrunk_.wait(lock, [&] { return left_to_drain_ == 0; });
  shrunk_.wait_for(lock, std::chrono::seconds(1), [&] { return tasks_ == 0; });
}

Backlog& backlog() {
  return per_process<Backlog>([] { return Backlog(); });
}

void finish_tasks() {
  if (!is_inside_a_task()) backlog().drain();
}

void finish_tasks_at_exit() { std::atexit(finish_tasks); }

}  // namespace eigentile::runtime
