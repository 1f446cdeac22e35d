// The threads that run StarPU's workers.
//
// StarPU would start a thread for every worker at once, and abort if one were refused. So it starts none.
// Each is started here when a budget or a GPU first needs it, and sleeps here while it has no task.
#pragma once

#include <semaphore.h>

#include <array>
#include <atomic>
#include <functional>
#include <thread>

#include "runtime/cores/scheduler.hpp"

struct starpu_sched_policy;

namespace eigentile::runtime {

/// Only one thread at a time may call its members.
class StarPuWorkers {
 public:
  StarPuWorkers();

  /// Starts StarPU and one CPU worker. Throws ResourceError if the system has no room for that.
  /// `bytes_to_leave` is the address space that the work itself will need.
  void start(starpu_sched_policy* policy, std::size_t bytes_to_leave);
  /// Starts CPU workers until `count` run, or the system refuses one.
  void add_cpu_workers(int count, std::size_t bytes_to_leave);
  /// Starts the worker that feeds this GPU, unless it runs. Throws ResourceError.
  void add_driver(int gpu);
  /// Ends the threads and StarPU, which must have no task.
  void stop();

  /// For the policy, on a worker's thread: its next task. After a null, the thread sleeps until it is woken.
  static void* pop();

 private:
  bool add_cpu_worker(std::size_t bytes_to_leave, const std::function<bool()>& prepare = {});
  /// Returns once the worker has joined StarPU, or `prepare` has failed on its thread.
  void start_worker(int worker, const std::function<bool()>& prepare = {});

  struct Worker {
    std::thread thread;
    sem_t woken;
  };
  std::array<Worker, driver_count + max_cpu_workers> workers_;
  int cpu_workers_ = 0;
  /// StarPU fixes the number of its workers when it starts.
  int most_cpu_workers_ = 0;
  std::atomic<bool> stopping_ = false;
};

}  // namespace eigentile::runtime
