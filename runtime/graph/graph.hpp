// The state of one operation: its tasks in flight, its failure and its account.
#pragma once

#include <atomic>
#include <condition_variable>
#include <eigentile/execution.hpp>
#include <exception>
#include <memory>
#include <mutex>
#include <string_view>

#include "runtime/data/storage.hpp"
#include "runtime/explain/account.hpp"
#include "runtime/graph/early_fetch.hpp"
#include "runtime/graph/executor.hpp"
#include "runtime/os/clock.hpp"
#include "runtime/place/placement.hpp"
#include "runtime/place/task.hpp"
#include "runtime/trace/trace.hpp"

namespace eigentile::runtime {

class Graph final : public Writer, public std::enable_shared_from_this<Graph> {
 public:
  Graph(std::string name, const Placement& placement, const Execution& execution,
        std::unique_ptr<Executor> executor);

  const Placement& placement() const { return account_.placement(); }
  Executor& executor() const { return *executor_; }
  /// Null unless the host is to learn of a kernel's failure.
  Fault* fault_word() const { return fault_.get(); }

  // For the one thread that builds the graph.
  void set_stage(std::string_view name);
  void submit(std::unique_ptr<detail::TaskBody> body, bool critical);
  /// For the executor on several ranks.
  void submit_transfer(std::unique_ptr<detail::TaskBody> body, std::shared_ptr<Gate> gate);
  void wait_for_room();
  /// Names a result, before any task that writes it. It waits for this operation even if none does.
  void produces(const detail::Block& matrix);
  /// Keeps a matrix, with its copies on the GPUs, until all tasks submitted from now on have ended.
  void keep(const detail::Block& matrix);
  /// No more tasks follow. If an exception has cut one of the library's own graphs short, this cancels it
  /// and waits, as its caller gets no result to wait for and may free the input.
  void close() noexcept;

  /// Keeps the first failure.
  void fail(const std::exception_ptr& error);
  /// Whether this operation, or one whose result it reads, is known to have failed.
  bool has_failed() noexcept;
  /// The same, after a request to stop has been made its failure.
  bool is_stopping() noexcept;
  /// False if the task is to be skipped.
  bool begin(Task& task) noexcept;
  /// For a task that has begun, and found its GPU full. Tasks that become ready from now on follow it.
  void move_to_cpus(Task& task) noexcept;
  bool has_left_gpu() const { return has_left_gpu_; }
  /// Frees the task's matrices, then counts it.
  static void end(std::unique_ptr<Task> task) noexcept;
  trace::Names names_of(const Task& task);

  bool idle() override;
  bool succeeded() override;
  void wait() override { wait(true); }
  /// An operation that only prepares or delivers another's data is not reported.
  void wait(bool is_reported);
  void count_fetch(const Traffic& traffic) override;
  bool is_planned_for_gpu() const override { return placement().gpu_first; }
  /// Lets a builder stay only a little ahead of its tasks.
  void wait_for_fewer_tasks_than(Index count) { wait_until_at_most(count - 1, true); }
  /// Brings a result to its device, once the tasks that write it have ended.
  void fetch_result(const detail::Block& result);
  /// Fails the operation, and waits for the tasks that are running.
  void cancel() noexcept;

 private:
  void depend_on_writers(const detail::Access& access);
  void enqueue(std::unique_ptr<Task> task);
  void inherit_failures() noexcept;
  /// An attentive wait reports progress, and fetches results as their tiles become final.
  void wait_until_at_most(Index tasks, bool attentive);
  void wait_until_idle(bool attentive) { wait_until_at_most(0, attentive); }
  void fetch_early(const detail::Block& tile) noexcept;
  void report_progress();

  // These need the mutex.
  const std::exception_ptr& own_failure() noexcept;
  void conclude_if_ended();

  const std::unique_ptr<Executor> executor_;
  const std::function<void(double)> progress_;
  const std::stop_token stop_;
  const int generation_;
  const int exceptions_at_start_ = std::uncaught_exceptions();
  std::shared_ptr<Fault> fault_;
  std::size_t stage_ = 0;
  bool has_stage_ = false;
  bool has_tasks_ = false;
  /// Shared with the tasks, the last of which frees it.
  std::shared_ptr<std::vector<std::shared_ptr<Storage>>> kept_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Index unfinished_ = 0;
  /// Besides zero, the number of unfinished tasks at which a thread wants to wake.
  Index awaited_ = 0;
  bool closed_ = false;
  double work_submitted_ = 0;
  double work_done_ = 0;
  double fraction_reported_ = 0;
  Clock::time_point next_progress_;
  std::exception_ptr failure_;
  /// Operations whose results this one reads, until they are seen to have ended.
  std::vector<std::shared_ptr<Graph>> upstream_;
  std::atomic<bool> has_upstream_ = false;
  std::atomic<bool> has_left_gpu_ = false;
  EarlyFetch early_fetch_;
  Account account_;
};

}  // namespace eigentile::runtime
