#include "runtime/cores/scheduler.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "runtime/os/fork.hpp"

namespace eigentile::runtime {
namespace {

thread_local int token_depth = 0;

}  // namespace

bool Scheduler::Queue::RunsLater::operator()(const ReadyTask& a, const ReadyTask& b) const {
  // A GPU's streams give priority by themselves, and need their tasks in the algorithm's order.
  if (a.gpu < 0 && a.critical != b.critical) return b.critical;
  return a.sequence > b.sequence;
}

void Scheduler::Queue::push(const ReadyTask& task) {
  tasks_.push_back(task);
  std::ranges::push_heap(tasks_, RunsLater());
  seconds_ += task.expected_seconds;
}

void* Scheduler::Queue::pop() {
  std::ranges::pop_heap(tasks_, RunsLater());
  const ReadyTask task = tasks_.back();
  tasks_.pop_back();
  seconds_ = tasks_.empty() ? 0 : seconds_ - task.expected_seconds;
  return task.handle;
}

void Scheduler::attach(int cpu_workers, std::function<void(int)> wake) {
  const std::lock_guard lock(mutex_);
  workers_.assign(driver_count + cpu_workers, State::absent);
  cpu_workers_about_to_pop_ = 0;
  wake_ = std::move(wake);
}

void Scheduler::detach() {
  while (threads_waking_ > 0) std::this_thread::yield();
}

void Scheduler::reserve(std::size_t tasks) {
  const std::lock_guard lock(mutex_);
  cpu_queue_.reserve(tasks);
  for (Queue& queue : gpu_queues_) queue.reserve(tasks);
}

int Scheduler::free_tokens() const {
  // A busy driver takes a worker's token, but never the last.
  return std::max(1, tokens_ - busy_drivers_) - computing_;
}

void Scheduler::dispatch(std::unique_lock<std::mutex>& lock) {
  worker_tokens_ = tokens_ - busy_drivers_;
  std::array<int, driver_count + max_cpu_workers> sleepers;
  std::size_t roused = 0;
  const auto rouse = [&](int worker) {
    if (workers_[worker] != State::asleep) return false;
    workers_[worker] = State::about_to_pop;
    sleepers[roused++] = worker;
    return true;
  };
  for (int driver = 0; driver < driver_count; ++driver) {
    if (gpu_queues_[driver].size() > 0) rouse(driver);
  }
  const int wanted = std::min(cpu_queue_.size(), free_tokens() - waiting_callers_);
  for (int worker = driver_count; cpu_workers_about_to_pop_ < wanted && worker < std::ssize(workers_);
       ++worker) {
    if (rouse(worker)) ++cpu_workers_about_to_pop_;
  }
  const bool caller_can_run = waiting_callers_ > 0 && free_tokens() > 0;
  if (roused > 0) ++threads_waking_;
  lock.unlock();
  if (caller_can_run) token_freed_.notify_one();
  for (std::size_t k = 0; k < roused; ++k) wake_(sleepers[k]);
  if (roused > 0) --threads_waking_;
}

void Scheduler::set_tokens(int tokens) {
  std::unique_lock lock(mutex_);
  if (std::exchange(tokens_, tokens) != tokens) dispatch(lock);
}

void Scheduler::push(const ReadyTask& task) {
  std::unique_lock lock(mutex_);
  (task.gpu < 0 ? cpu_queue_ : gpu_queues_[task.gpu % driver_count]).push(task);
  dispatch(lock);
}

void* Scheduler::pop(int worker) {
  const std::lock_guard lock(mutex_);
  const bool is_driver = worker < driver_count;
  if (!is_driver && workers_[worker] == State::about_to_pop) --cpu_workers_about_to_pop_;
  Queue& queue = is_driver ? gpu_queues_[worker] : cpu_queue_;
  if (queue.size() == 0 || (!is_driver && free_tokens() <= waiting_callers_)) {
    workers_[worker] = State::asleep;
    return nullptr;
  }
  workers_[worker] = State::running;
  ++(is_driver ? busy_drivers_ : computing_);
  worker_tokens_ = tokens_ - busy_drivers_;
  return queue.pop();
}

void Scheduler::task_ended(int worker) {
  std::unique_lock lock(mutex_);
  workers_[worker] = State::about_to_pop;
  if (worker < driver_count) {
    --busy_drivers_;
  } else {
    --computing_;
    ++cpu_workers_about_to_pop_;
  }
  dispatch(lock);
}

void Scheduler::take_token() {
  std::unique_lock lock(mutex_);
  ++waiting_callers_;
  token_freed_.wait(lock, [&] { return free_tokens() > 0; });
  --waiting_callers_;
  ++computing_;
  dispatch(lock);
}

void Scheduler::take_token_at_once() {
  const std::lock_guard lock(mutex_);
  ++computing_;
}

void Scheduler::return_token() {
  std::unique_lock lock(mutex_);
  --computing_;
  dispatch(lock);
}

Scheduler::Load Scheduler::load(int gpu) {
  const std::lock_guard lock(mutex_);
  return {tokens_, cpu_queue_.seconds() / std::max(tokens_, 1), gpu_queues_[gpu % driver_count].seconds()};
}

Scheduler& scheduler() {
  return per_process<Scheduler>([] { return Scheduler(); });
}

Token::Token() : must_return_(token_depth == 0) {
  if (must_return_) scheduler().take_token();
  ++token_depth;
}

Token::Token(AlreadyTaken) : must_return_(false) { ++token_depth; }

Token::Token(AtOnce) : must_return_(true) {
  scheduler().take_token_at_once();
  ++token_depth;
}

Token::~Token() {
  --token_depth;
  if (must_return_) scheduler().return_token();
}

bool Token::held_by_this_thread() { return token_depth > 0; }

TokenLoan::TokenLoan() : depth_(std::exchange(token_depth, 0)) {
  if (depth_ > 0) scheduler().return_token();
}

TokenLoan::~TokenLoan() {
  if (depth_ > 0) scheduler().take_token();
  token_depth = depth_;
}

}  // namespace eigentile::runtime
