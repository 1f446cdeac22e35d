#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

#include "runtime/cores/scheduler.hpp"

namespace eigentile::runtime {

/// Keeps ready tasks from the scheduler until a message has arrived, or the caller's stream has produced
/// their input. Waiting on the GPU instead would hold up every operation that shares its streams.
class Gate {
 public:
  /// Before each task is submitted, so that `pass` need not allocate.
  void expect_task() {
    const std::lock_guard lock(mutex_);
    if (!is_open_ && ++expected_ > held_.capacity()) held_.reserve(2 * expected_);
  }

  void pass(const ReadyTask& task) {
    std::unique_lock lock(mutex_);
    if (!is_open_) return held_.push_back(task);
    lock.unlock();
    scheduler().push(task);
  }

  void open() {
    std::unique_lock lock(mutex_);
    is_open_ = true;
    const std::vector<ReadyTask> held = std::move(held_);
    lock.unlock();
    for (const ReadyTask& task : held) scheduler().push(task);
  }

 private:
  std::mutex mutex_;
  bool is_open_ = false;
  std::size_t expected_ = 0;
  std::vector<ReadyTask> held_;
};

}  // namespace eigentile::runtime
