#include "runtime/explain/account.hpp"

#include <pthread.h>

#include <algorithm>
#include <eigentile/error.hpp>

#include "runtime/explain/graphviz.hpp"
#include "runtime/explain/reason.hpp"

namespace eigentile::runtime {
namespace {

/// Not a thread_local: the main thread's is destroyed before exit handlers run, and they may still solve.
pthread_key_t last_account_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    if (pthread_key_create(&made, [](void* account) { delete static_cast<Account*>(account); }) != 0) {
      throw ResourceError("the process has no key left for thread-local data");
    }
    return made;
  }();
  return key;
}

Account* last_account() { return static_cast<Account*>(pthread_getspecific(last_account_key())); }

void raise(std::size_t& peak, std::size_t bytes) { peak = std::max(peak, bytes); }

}  // namespace

Account::Account(std::string operation, const Placement& placement, bool record_graph)
    : operation_(std::move(operation)),
      placement_(placement),
      gpus_(placement.gpu_count()),
      recorder_(record_graph ? std::make_shared<GraphRecorder>() : nullptr) {
  for (std::size_t k = 0; k < gpus_.size(); ++k)
    gpus_[k].report.device = Device::gpu(placement.gpu_at(k).ordinal());
}

std::size_t Account::find_or_add_stage(std::string_view name) {
  const std::size_t stage = std::ranges::find(stages_, name, &StageReport::name) - stages_.begin();
  if (stage == stages_.size()) stages_.push_back({.name = std::string(name)});
  return stage;
}

void Account::task_submitted(const Task& task) {
  // Matrices are reserved as the graph is built, and scratch memory as its tasks run.
  raise(host_.report.peak_memory, host_pool().in_use());
  if (placement_.gpu != nullptr) raise(gpus_[0].report.peak_memory, placement_.gpu->pool().in_use());
  if (recorder_) recorder_->add(task);
}

void Account::task_began(const Task& task) {
  Side& side = side_of(task);
  ++running_;
  if (side.running++ > 0) return;
  side.busy_since = Clock::now();
  if (running_ == 1) stages_[task.stage].waiting_seconds += to_seconds(side.busy_since - last_activity_);
}

void Account::stop_running(Side& side) {
  last_activity_ = Clock::now();
  fetch_seconds_ = 0;
  --running_;
  if (--side.running == 0) side.busy += last_activity_ - side.busy_since;
}

void Account::task_withdrawn(const Task& task) {
  stop_running(side_of(task));
  side_of(task).report.bytes_received += task.received.bytes;
}

void Account::task_ended(const Task& task) {
  if (!task.begun) return;
  Side& side = side_of(task);
  stop_running(side);

  DeviceReport& device = side.report;
  ++device.tasks;
  device.flops += task.cost.flops;
  device.kernel_seconds += task.kernel_seconds;
  device.launch_seconds += task.launch_seconds;
  device.transfer_seconds += task.received.seconds;
  device.bytes_received += task.received.bytes;
  raise(device.peak_memory, task.memory_in_use);

  StageReport& stage = stages_[task.stage];
  ++(task.gpu != nullptr ? stage.gpu_tasks : stage.cpu_tasks);
  (task.gpu != nullptr ? stage.gpu_seconds : stage.cpu_seconds) += task.kernel_seconds;
  stage.launch_seconds += task.launch_seconds;
  stage.transfer_seconds += task.received.seconds + task.evicted.seconds;
  host_.report.transfer_seconds += task.evicted.seconds;
  host_.report.bytes_received += task.evicted.bytes;
}

void Account::result_fetched(const Traffic& traffic, bool after_last_task) {
  DeviceReport& device = (placement_.data.is_gpu() ? gpus_[0] : host_).report;
  device.transfer_seconds += traffic.seconds;
  device.bytes_received += traffic.bytes;
  if (after_last_task) fetch_seconds_ += traffic.seconds;
}

Report Account::report() const {
  Report report{.operation = operation_,
                .reason = reason_for(placement_),
                .seconds = to_seconds(last_activity_ - placement_.began) + fetch_seconds_,
                .startup_seconds = to_seconds(started_up_ - placement_.began),
                .scheduled = placement_.executor == ExecutorKind::starpu,
                .cpu_budget = placement_.budget,
                .cpu_share = placement_.share,
                .cpu_tasks = host_.report.tasks,
                .gpu_tasks = 0,
                .devices = {},
                .stages = stages_,
                .graph = recorder_ ? recorder_->to_dot(operation_, stages_) : ""};
  const auto add = [&](const Side& side) {
    report.devices.push_back(side.report);
    report.devices.back().waiting_seconds = to_seconds(last_activity_ - started_up_ - side.busy);
  };
  add(host_);
  for (const Side& gpu : gpus_) {
    if (gpu.report.tasks > 0) add(gpu);
    report.gpu_tasks += gpu.report.tasks;
  }
  return report;
}

void set_last_account(const Account& account) {
  if (Account* last = last_account()) {
    *last = account;
    return;
  }
  auto* first = new Account(account);
  if (pthread_setspecific(last_account_key(), first) != 0) delete first;
}

}  // namespace eigentile::runtime

eigentile::Report eigentile::last_report() {
  const runtime::Account* account = runtime::last_account();
  return account == nullptr ? Report() : account->report();
}
