// What runs the tasks of one operation. `choose_executor` picks one of the three in runtime/executors, and on
// several ranks a fourth wraps it.
#pragma once

#include <memory>

#include "runtime/place/task.hpp"

namespace eigentile::runtime {

/// Unless a member says otherwise, it is called by the thread that builds the graph.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// A matrix for the operation's own use, where its tasks will run.
  virtual detail::Block make_workspace(detail::Layout layout) = 0;

  /// Whether another task may be submitted. This bounds how far the builder runs ahead.
  virtual bool has_room(bool for_first_task) = 0;
  /// Sleeps for up to a tenth of a second. Returns whether there is room now.
  virtual bool wait_for_room(bool for_first_task) = 0;
  /// Whether this process runs the task, and not another rank. It first submits the transfers for it.
  virtual bool takes(Graph& /*graph*/, const detail::TaskBody& /*body*/) { return true; }
  /// Submits the transfers that give every rank a copy of a block.
  virtual void replicate(Graph& /*graph*/, const detail::Block& /*block*/) {}
  /// Runs the task now or later. It calls `Graph::begin` before, and `Graph::end` in any case.
  virtual void submit(std::unique_ptr<Task> task) noexcept = 0;
  /// No more tasks follow.
  virtual void close() {}

  /// Whether a thread that waits for the operation must poll, as no other notices soon that a task has ended.
  virtual bool is_polled() const { return false; }
  /// For that thread: ends the tasks that have finished, and returns the seconds until the next poll is due.
  virtual double poll() noexcept { return 0; }

  /// A task enters before it is submitted and leaves once it has ended, on any thread, under the graph's
  /// lock. It is `alone` if no other task of the operation is in flight.
  virtual void enter(Task& /*task*/, bool /*alone*/) noexcept {}
  virtual void leave(const Task& /*task*/, bool /*alone*/) noexcept {}
};

}  // namespace eigentile::runtime
