// Where one operation's time and memory went. Cheap to keep and to copy: words are made only for a Report.
#pragma once

#include <eigentile/execution.hpp>
#include <memory>
#include <string_view>
#include <vector>

#include "runtime/place/placement.hpp"
#include "runtime/place/task.hpp"

namespace eigentile::runtime {

class GraphRecorder;

/// The operation's name and placement never change. For the rest, the owner holds a lock.
class Account {
 public:
  Account(std::string operation, const Placement& placement, bool record_graph);

  const std::string& operation() const { return operation_; }
  const Placement& placement() const { return placement_; }
  std::size_t find_or_add_stage(std::string_view name);
  const std::string& stage_name(std::size_t stage) const { return stages_[stage].name; }
  Clock::time_point last_activity() const { return last_activity_; }

  void task_submitted(const Task& task);
  void task_began(const Task& task);
  /// It has begun, but will begin again on the other side.
  void task_withdrawn(const Task& task);
  void task_ended(const Task& task);
  /// A fetch that overlaps the tasks does not lengthen the operation.
  void result_fetched(const Traffic& traffic, bool after_last_task);

  Report report() const;

 private:
  struct Side {
    DeviceReport report;
    int running = 0;
    Clock::time_point busy_since;
    Clock::duration busy{};
  };
  Side& side_of(const Task& task) { return task.gpu != nullptr ? gpus_[task.owner] : host_; }
  void stop_running(Side& side);

  std::string operation_;
  Placement placement_;
  Clock::time_point started_up_ = Clock::now();
  Clock::time_point last_activity_ = started_up_;
  double fetch_seconds_ = 0;
  Side host_;
  std::vector<Side> gpus_;
  int running_ = 0;
  std::vector<StageReport> stages_;
  std::shared_ptr<GraphRecorder> recorder_;
};

/// For this thread's `last_report`.
void set_last_account(const Account& account);

}  // namespace eigentile::runtime
