#include "runtime/graph/graph.hpp"

#include <algorithm>
#include <eigentile/error.hpp>

#include "runtime/cores/scheduler.hpp"
#include "runtime/graph/failure.hpp"
#include "runtime/os/fork.hpp"
#include "runtime/place/cost_model.hpp"
#include "runtime/place/gpu_plan.hpp"

namespace eigentile::runtime {
namespace {

constexpr std::chrono::milliseconds progress_interval(100);

}  // namespace

Graph::Graph(std::string name, const Placement& placement, const Execution& execution,
             std::unique_ptr<Executor> executor)
    : executor_(std::move(executor)),
      progress_(execution.progress),
      stop_(execution.stop),
      generation_(fork_generation()),
      next_progress_(placement.began + progress_interval),
      account_(std::move(name), placement, execution.record_graph) {
  if (placement.gpu != nullptr && placement.completion != Completion::in_stream_order)
    fault_ = placement.gpu->make_fault_word();
}

void Graph::set_stage(std::string_view name) {
  const std::lock_guard lock(mutex_);
  stage_ = account_.find_or_add_stage(name);
  has_stage_ = true;
}

void Graph::produces(const detail::Block& matrix) {
  matrix.storage->add_writer(shared_from_this());
  const bool stays_in_place = matrix.storage->layout().device.is_gpu() && placement().peers.empty();
  if (!placement().gpu_first || placement().executor != ExecutorKind::starpu || stays_in_place) return;
  const std::lock_guard lock(mutex_);
  early_fetch_.add_result(matrix.storage);
}

void Graph::keep(const detail::Block& matrix) {
  if (!kept_) kept_ = std::make_shared<std::vector<std::shared_ptr<Storage>>>();
  kept_->push_back(matrix.storage);
}

void Graph::depend_on_writers(const detail::Access& access) {
  for (const auto& other : access.block.storage->other_writers(*this)) {
    const auto writer = std::static_pointer_cast<Graph>(other);
    if (writer->succeeded()) continue;
    // Only StarPU orders the tasks of two operations.
    if (placement().executor != ExecutorKind::starpu) writer->wait_until_idle(true);
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(upstream_, writer) == 0) upstream_.push_back(writer);
    has_upstream_ = true;
  }
}

void Graph::wait_for_room() {
  if (executor_->has_room(!has_tasks_)) return;
  const TokenLoan loan;
  while (!executor_->wait_for_room(!has_tasks_)) {
    if (stop_.stop_requested()) return fail(cancellation(account_.operation()));
    report_progress();
  }
}

void Graph::submit(std::unique_ptr<detail::TaskBody> body, bool critical) {
  if (placement().gpu_only && !body->runs_on_gpu()) {
    throw InvalidArgument(account_.operation() + ": a codelet without a CUDA implementation cannot run " +
                          (placement().data.is_gpu() ? "on GPU data" : "with a CPU budget of 0"));
  }
  if (!has_stage_) set_stage(account_.operation());
  wait_for_room();
  report_progress();
  if (executor_->takes(*this, *body))
    enqueue(std::make_unique<Task>(shared_from_this(), std::move(body), stage_, critical));
}

void Graph::submit_transfer(std::unique_ptr<detail::TaskBody> body, std::shared_ptr<Gate> gate) {
  if (!has_stage_) set_stage(account_.operation());
  auto task = std::make_unique<Task>(shared_from_this(), std::move(body), stage_, true);
  task->is_transfer = true;
  task->gate = std::move(gate);
  enqueue(std::move(task));
}

void Graph::enqueue(std::unique_ptr<Task> task) {
  for (const detail::Access& access : task->body->accesses) {
    // Operations on ranks do not overlap, and leave their failures in the matrices' directories.
    if (is_empty(access) || placement().ranks.count > 0) continue;
    if (access.block.storage->directory)
      throw InvalidArgument(account_.operation() + " cannot take a distributed matrix here");
    depend_on_writers(access);
    if (access.mode != Mode::in) access.block.storage->add_writer(shared_from_this());
  }

  const Cost cost = task->cost = task->body->cost();
  if (!placement().peers.empty()) task->owner = owner_of(*task->body, placement().gpu_count());
  task->kept = kept_;
  std::unique_lock lock(mutex_);
  // Whoever reads what the task would have written gets the failure.
  if (failure_) return;
  account_.task_submitted(*task);
  early_fetch_.task_submitted(*task);
  executor_->enter(*task, unfinished_++ == 0);
  work_submitted_ += prior_cpu_seconds(cost);
  has_tasks_ = true;
  lock.unlock();
  executor_->submit(std::move(task));
}

void Graph::close() noexcept {
  if (generation_ != fork_generation() || closed_) return;
  try {
    executor_->close();
  } catch (...) {
    fail(current_failure());
  }
  if (placement().planned && std::uncaught_exceptions() > exceptions_at_start_) cancel();
  kept_.reset();
  const std::lock_guard lock(mutex_);
  closed_ = true;
  conclude_if_ended();
}

void Graph::cancel() noexcept {
  fail(cancellation(account_.operation()));
  wait_until_idle(false);
}

void Graph::fail(const std::exception_ptr& error) {
  const std::lock_guard lock(mutex_);
  if (!own_failure()) failure_ = error;
}

const std::exception_ptr& Graph::own_failure() noexcept {
  if (!failure_ && fault_) failure_ = failure_for(std::atomic_ref(*fault_).load(), account_.operation());
  return failure_;
}

void Graph::inherit_failures() noexcept {
  if (!has_upstream_) return;
  // Two operations may each read what the other wrote, so no thread holds both locks.
  std::unique_lock lock(mutex_);
  for (std::size_t left = upstream_.size(); left > 0; left = std::min(left - 1, upstream_.size())) {
    std::shared_ptr<Graph> producer = upstream_[left - 1];
    lock.unlock();
    std::unique_lock producer_lock(producer->mutex_);
    const bool ended = producer->unfinished_ == 0;
    const std::exception_ptr error = producer->own_failure();
    producer_lock.unlock();
    lock.lock();
    if (!failure_) failure_ = error;
    if (ended) std::erase(upstream_, producer);
  }
  has_upstream_ = !upstream_.empty();
}

bool Graph::has_failed() noexcept {
  inherit_failures();
  const std::lock_guard lock(mutex_);
  return own_failure() != nullptr;
}

bool Graph::is_stopping() noexcept {
  if (stop_.stop_requested()) fail(cancellation(account_.operation()));
  return has_failed();
}

bool Graph::begin(Task& task) noexcept {
  inherit_failures();
  const std::lock_guard lock(mutex_);
  if (!own_failure() && stop_.stop_requested()) failure_ = cancellation(account_.operation());
  task.begun = !failure_;
  if (task.begun) account_.task_began(task);
  return task.begun;
}

void Graph::move_to_cpus(Task& task) noexcept {
  has_left_gpu_ = true;
  const std::lock_guard lock(mutex_);
  account_.task_withdrawn(task);
  task.gpu = nullptr;
  task.received = {};
  account_.task_began(task);
}

void Graph::end(std::unique_ptr<Task> task) noexcept {
  // A caller that wakes must find the workspace back in its pool.
  task->body.reset();
  task->kept.reset();
  Graph& graph = *task->graph;
  graph.inherit_failures();

  const std::lock_guard lock(graph.mutex_);
  graph.account_.task_ended(*task);
  graph.work_done_ += prior_cpu_seconds(task->cost);
  const bool is_idle = --graph.unfinished_ == 0;
  const bool result_is_ready = graph.early_fetch_.task_ended(*task);
  if (is_idle) graph.conclude_if_ended();
  if (is_idle || graph.unfinished_ == graph.awaited_ || result_is_ready) graph.changed_.notify_all();
  graph.executor_->leave(*task, is_idle);
}

trace::Names Graph::names_of(const Task& task) {
  const std::lock_guard lock(mutex_);
  return {trace::Label(account_.operation()), trace::Label(account_.stage_name(task.stage)),
          task.body->codelet().name()};
}

void Graph::conclude_if_ended() {
  if (!closed_ || unfinished_ > 0) return;
  // Results keep their operation, but need not keep its pinned memory.
  own_failure();
  fault_.reset();
  if (!trace::is_on()) return;
  trace::operation(account_.operation(), placement().began, account_.last_activity(), placement().budget,
                   placement().share);
}

bool Graph::idle() {
  const std::lock_guard lock(mutex_);
  return unfinished_ == 0;
}

bool Graph::succeeded() {
  const std::lock_guard lock(mutex_);
  return unfinished_ == 0 && own_failure() == nullptr;
}

void Graph::report_progress() {
  if (!progress_) return;
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (now < next_progress_) return;
  next_progress_ = now + progress_interval;
  // Until the whole graph is known, its size is the planner's guess.
  const double work = closed_ ? work_submitted_ : std::max(work_submitted_, placement().serial_seconds);
  const double fraction = fraction_reported_ = std::max(fraction_reported_, work > 0 ? work_done_ / work : 0);
  lock.unlock();
  try {
    // The callback is the caller's own code, which may take its time or call the library.
    const TokenLoan loan;
    progress_(std::min(fraction, 1.0));
  } catch (...) {
    cancel();
    throw;
  }
}

void Graph::fetch_early(const detail::Block& tile) noexcept {
  try {
    Traffic traffic;
    tile.storage->fetch(Area::of(tile), traffic);
    const std::lock_guard lock(mutex_);
    account_.result_fetched(traffic, unfinished_ == 0);
  } catch (...) {
    fail(current_failure());
  }
}

void Graph::wait_until_at_most(Index tasks, bool attentive) {
  if (idle()) return;
  if (generation_ != fork_generation()) {
    throw ResourceError(account_.operation() + " was still running when the process forked");
  }
  // Made first, to end last: workers need the lock to free the token that the loan waits for.
  const TokenLoan loan;
  std::unique_lock lock(mutex_);
  if (tasks > 0) awaited_ = tasks;
  while (unfinished_ > tasks) {
    std::optional<detail::Block> tile = attentive && !failure_ ? early_fetch_.take() : std::nullopt;
    if (attentive && (tile || (progress_ && Clock::now() >= next_progress_))) {
      lock.unlock();
      if (tile) fetch_early(*std::exchange(tile, std::nullopt));
      report_progress();
      lock.lock();
    } else if (executor_->is_polled()) {
      lock.unlock();
      const double pause = executor_->poll();
      lock.lock();
      if (pause > 0 && unfinished_ > tasks) changed_.wait_for(lock, from_seconds(pause));
    } else if (attentive && progress_) {
      changed_.wait_until(lock, Clock::time_point(next_progress_));
    } else {
      changed_.wait(lock);
    }
  }
}

void Graph::wait(bool is_reported) {
  wait_until_idle(true);
  std::unique_lock lock(mutex_);
  const auto upstream = upstream_;
  lock.unlock();
  for (const auto& producer : upstream) producer->wait_until_idle(true);
  inherit_failures();
  lock.lock();
  if (is_reported) set_last_account(account_);
  if (own_failure()) std::rethrow_exception(failure_);
}

void Graph::fetch_result(const detail::Block& result) {
  if (result.rows == 0 || result.cols == 0) return;
  Traffic traffic;
  result.storage->fetch(Area::of(result), traffic);
  if (traffic.bytes > 0) count_fetch(traffic);
}

void Graph::count_fetch(const Traffic& traffic) {
  const std::lock_guard lock(mutex_);
  account_.result_fetched(traffic, unfinished_ == 0);
  set_last_account(account_);
}

}  // namespace eigentile::runtime
