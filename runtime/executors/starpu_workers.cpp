#include "runtime/executors/starpu_workers.hpp"

#include <pthread.h>
#include <starpu.h>

#include <algorithm>
#include <cstring>
#include <eigentile/error.hpp>
#include <future>
#include <string>
#include <utility>

#include "runtime/cores/backlog.hpp"
#include "runtime/memory/blas_buffer.hpp"
#include "runtime/os/address_space.hpp"
#include "runtime/os/clock.hpp"
#include "runtime/os/thread.hpp"

namespace eigentile::runtime {
namespace {

static_assert(driver_count + max_cpu_workers <= STARPU_MAXCPUS);

constexpr const char* thread_name = "eigentile";
/// The address space of a thread: its stack, and its arena in glibc's malloc.
constexpr std::size_t thread_bytes = std::size_t{8 + 64} << 20;
constexpr std::size_t worker_bytes = thread_bytes + blas_buffer_bytes;

thread_local bool found_no_task = false;

/// Waking a thread that sleeps takes as long as a short task, and holds up the thread that does it.
bool is_woken_soon(int worker, sem_t& woken) {
  const Clock::time_point end = Clock::now() + std::chrono::microseconds(250);
  while (scheduler().may_linger(worker) && backlog().tasks() > 0 && Clock::now() < end) {
    if (sem_trywait(&woken) == 0) return true;
    std::this_thread::yield();
  }
  return false;
}

starpu_driver driver_of(int worker) {
  starpu_driver driver{};
  driver.type = STARPU_CPU_WORKER;
  driver.id.cpu_id = worker;
  return driver;
}

int start_without_threads(starpu_sched_policy* policy, int workers) {
  std::array<starpu_driver, STARPU_MAXCPUS> drivers{};
  for (int worker = 0; worker < workers; ++worker) drivers[worker] = driver_of(worker);
  starpu_conf configuration;
  starpu_conf_init(&configuration);
  configuration.ncpus = workers;
  configuration.not_launched_drivers = drivers.data();
  configuration.n_not_launched_drivers = workers;
  configuration.sched_policy = policy;
  configuration.catch_signals = 0;
  configuration.precedence_over_environment_variables = 1;
  return starpu_init(&configuration);
}

}  // namespace

StarPuWorkers::StarPuWorkers() {
  for (Worker& worker : workers_) sem_init(&worker.woken, 0, 0);
}

void StarPuWorkers::start(starpu_sched_policy* policy, std::size_t bytes_to_leave) {
  // Made now, as a worker has nowhere to report a failure.
  backlog();
  most_cpu_workers_ = std::min(static_cast<int>(cpu_allocation().cpus.size()), max_cpu_workers);
  scheduler().attach(most_cpu_workers_, [this](int worker) { sem_post(&workers_[worker].woken); });
  // On the worker's thread, as hwloc moves the thread that explores the machine.
  int status = 0;
  const auto start_starpu = [&] {
    status = start_without_threads(policy, driver_count + most_cpu_workers_);
    return status == 0;
  };
  if (!add_cpu_worker(bytes_to_leave, start_starpu))
    throw ResourceError("cannot start a worker: the process has no thread or no address space left");
  if (status == 0) return;
  workers_[driver_count].thread.join();
  cpu_workers_ = 0;
  throw ResourceError(std::string("StarPU did not start: ") + std::strerror(-status));
}

bool StarPuWorkers::add_cpu_worker(std::size_t bytes_to_leave, const std::function<bool()>& prepare) {
  // The workers take at most about half of the room that is left by the work, and by the ledger's thread.
  const int count = cpu_workers_ + 1;
  if (!has_address_space(count * worker_bytes + thread_bytes + bytes_to_leave) ||
      !provide_blas_buffers(count))
    return false;
  try {
    start_worker(driver_count + cpu_workers_, prepare);
  } catch (const ResourceError&) {
    return false;
  }
  cpu_workers_ = count;
  return true;
}

void StarPuWorkers::add_cpu_workers(int count, std::size_t bytes_to_leave) {
  while (cpu_workers_ < std::min(count, most_cpu_workers_)) {
    if (!add_cpu_worker(bytes_to_leave)) return;
  }
}

void StarPuWorkers::add_driver(int gpu) {
  const int worker = gpu % driver_count;
  if (!workers_[worker].thread.joinable()) start_worker(worker);
}

void StarPuWorkers::stop() {
  scheduler().detach();
  stopping_ = true;
  for (Worker& worker : workers_) {
    if (!worker.thread.joinable()) continue;
    sem_post(&worker.woken);
    worker.thread.join();
  }
  stopping_ = false;
  cpu_workers_ = 0;
  starpu_shutdown();
}

void* StarPuWorkers::pop() {
  void* task = scheduler().pop(starpu_worker_get_id());
  found_no_task = task == nullptr;
  return task;
}

void StarPuWorkers::start_worker(int worker, const std::function<bool()>& prepare) {
  const auto joined = std::make_shared<std::promise<void>>();
  const std::future<void> has_joined = joined->get_future();
  workers_[worker].thread = start_thread(thread_name, [this, worker, joined, &prepare] {
    if (prepare && !prepare()) return joined->set_value();
    starpu_driver driver = driver_of(worker);
    starpu_driver_init(&driver);
    // StarPU has renamed it.
    pthread_setname_np(pthread_self(), thread_name);
    joined->set_value();
    while (!stopping_) {
      starpu_driver_run_once(&driver);
      if (std::exchange(found_no_task, false) && !is_woken_soon(worker, workers_[worker].woken))
        sem_wait(&workers_[worker].woken);
    }
    starpu_driver_deinit(&driver);
  });
  // Joining allocates, and StarPU aborts if that fails. The caller has just seen that there is room.
  has_joined.wait();
}

}  // namespace eigentile::runtime
