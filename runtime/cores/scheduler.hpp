// The queues of ready tasks, and the tokens of the CPU budget.
//
// Workers 0 to driver_count - 1 feed GPUs, and the rest compute. A thread computes only while it holds a
// token, and a worker with no task or no token sleeps. Nothing here knows StarPU.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "runtime/cores/budget.hpp"

namespace eigentile::runtime {

inline constexpr int driver_count = 8;

struct ReadyTask {
  /// Whatever the executor knows the task by.
  void* handle = nullptr;
  bool critical = false;
  std::uint64_t sequence = 0;
  double expected_seconds = 0;
  /// The ordinal of its GPU, or -1 for any CPU.
  int gpu = -1;
};

class Scheduler {
 public:
  /// For up to so many CPU workers, and the drivers. A worker joins with its first `pop`. `wake` is called
  /// with no lock held, and must make the worker call `pop` again.
  void attach(int cpu_workers, std::function<void(int worker)> wake);
  /// With no task queued: returns once `wake` is no longer being called, so that the workers may end.
  void detach();
  /// With at most so many tasks queued, `push` allocates nothing.
  void reserve(std::size_t tasks);

  /// The seam for sharing a machine. It takes effect at task boundaries. Tasks already placed on the CPU
  /// keep one token when there are none.
  void set_tokens(int tokens);

  void push(const ReadyTask& task);
  /// Null tells the worker to sleep.
  void* pop(int worker);
  /// The worker has run the task that it popped, and will pop again by itself.
  void task_ended(int worker);

  /// Whether a worker that has no task may stay awake for a moment. Sleepers are woken in order, so those
  /// that may and those that compute are within the budget together, with a core left for the caller.
  bool may_linger(int worker) const {
    return worker >= driver_count && worker - driver_count + 1 < worker_tokens_;
  }

  /// For a caller that computes on its own thread. Callers go before workers.
  void take_token();
  /// For a thread that others wait for. If no token is free, it has that of the next task to end.
  void take_token_at_once();
  void return_token();

  struct Load {
    int tokens = 0;
    /// The expected wait of a task that is queued now.
    double cpu_seconds = 0;
    double gpu_seconds = 0;
  };
  Load load(int gpu);

 private:
  enum class State { absent, asleep, about_to_pop, running };

  class Queue {
   public:
    void push(const ReadyTask& task);
    void* pop();
    void reserve(std::size_t tasks) { tasks_.reserve(tasks); }
    int size() const { return static_cast<int>(tasks_.size()); }
    double seconds() const { return seconds_; }

   private:
    struct RunsLater {
      bool operator()(const ReadyTask& a, const ReadyTask& b) const;
    };
    /// A heap.
    std::vector<ReadyTask> tasks_;
    double seconds_ = 0;
  };

  int free_tokens() const;
  /// Unlocks, and wakes as many threads as can now do something.
  void dispatch(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable token_freed_;
  std::function<void(int)> wake_;
  std::atomic<int> threads_waking_ = 0;
  std::vector<State> workers_;
  Queue cpu_queue_;
  std::array<Queue, driver_count> gpu_queues_;
  int tokens_ = 1;
  /// Those that the drivers leave.
  std::atomic<int> worker_tokens_ = 1;
  int computing_ = 0;
  int busy_drivers_ = 0;
  int waiting_callers_ = 0;
  int cpu_workers_about_to_pop_ = 0;
};

Scheduler& scheduler();

/// Holds a token for this thread. Nested ones share it.
class Token {
 public:
  struct AlreadyTaken {};
  struct AtOnce {};

  Token();
  /// For a worker, which got its token with its task.
  explicit Token(AlreadyTaken);
  /// See `take_token_at_once`. The thread must hold none.
  explicit Token(AtOnce);
  Token(const Token&) = delete;
  Token& operator=(const Token&) = delete;
  ~Token();

  static bool held_by_this_thread();

 private:
  bool must_return_;
};

/// Lends this thread's token, if it has one, to the others while it sleeps.
class TokenLoan {
 public:
  TokenLoan();
  TokenLoan(const TokenLoan&) = delete;
  TokenLoan& operator=(const TokenLoan&) = delete;
  ~TokenLoan();

 private:
  int depth_;
};

}  // namespace eigentile::runtime
