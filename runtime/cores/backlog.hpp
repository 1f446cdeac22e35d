// The work in flight over all operations. Its bounds keep a fast submitter from filling the memory.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "runtime/os/clock.hpp"

namespace eigentile::runtime {

class Backlog {
 public:
  /// About 50 MB of tasks, and far more than the workers need to see ahead.
  static constexpr std::size_t max_tasks = 32768;
  /// An operation does not begin while so many others hold more than so many bytes.
  static constexpr int max_operations = 8;
  static constexpr std::size_t max_bytes = std::size_t{256} << 20;

  /// `operation_bytes` is what its operation holds if this is the only task of it in flight, else zero.
  /// Returns the task's place in the order of submission.
  std::uint64_t add_task(std::size_t operation_bytes);
  void remove_task(std::uint64_t sequence, std::size_t operation_bytes);
  std::size_t tasks() const { return tasks_; }

  bool has_room(bool for_new_operation);
  /// False if there is still none after `timeout`.
  bool wait_for_room(bool for_new_operation, Clock::duration timeout);
  /// Waits for the tasks that are in flight now, and briefly for later ones: other threads may never stop.
  void drain();

 private:
  bool is_full(bool for_new_operation) const;

  std::mutex mutex_;
  std::condition_variable shrunk_;
  /// Changes under the mutex.
  std::atomic<std::size_t> tasks_ = 0;
  std::uint64_t submitted_ = 0;
  /// `drain` waits for the tasks up to this one, of which so many are left.
  std::uint64_t last_drained_ = 0;
  std::size_t left_to_drain_ = 0;
  int operations_ = 0;
  std::size_t bytes_ = 0;
};

Backlog& backlog();

/// Waits for the tasks in flight, unless one of them is the caller.
void finish_tasks();
/// Has exit do so, before the exit handlers that are registered by now.
void finish_tasks_at_exit();

}  // namespace eigentile::runtime
