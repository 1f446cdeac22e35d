#include "runtime/executors/execute.hpp"

#include <eigentile/error.hpp>
#include <utility>

#include "runtime/cores/scheduler.hpp"
#include "runtime/data/storage.hpp"
#include "runtime/executors/cancellation_point.hpp"
#include "runtime/executors/task_range.hpp"
#include "runtime/graph/failure.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/memory/blas_buffer.hpp"
#include "runtime/memory/pooled_cpu_context.hpp"
#include "runtime/os/clock.hpp"
#include "runtime/place/cost_model.hpp"
#include "runtime/trace/trace.hpp"

namespace eigentile::runtime {
namespace {

/// Of the task that this thread runs on its CPU.
thread_local Graph* running_graph = nullptr;

std::vector<Address> acquire_on_host(Task& task) {
  std::vector<Address> addresses;
  addresses.reserve(task.body->accesses.size());
  for (const Access& access : task.body->accesses) {
    addresses.push_back(is_empty(access) ? Address{}
                                         : access.block.storage->acquire_on_host(Area::of(access.block),
                                                                                 access.mode, task.received));
  }
  return addresses;
}

/// All that a task writes of one matrix lies in one window, or two windows might each get part of a tile.
Area area_with_siblings(const Access& access, std::span<const Access> all) {
  Area area = Area::of(access.block);
  for (const Access& other : all) {
    if (access.mode == Mode::in || other.mode == Mode::in || is_empty(other)) continue;
    if (other.block.storage == access.block.storage) area = area | Area::of(other.block);
  }
  return area;
}

Address acquire_on_gpu(Task& task, const Access& access, GpuQueue& queue) {
  Storage& storage = *access.block.storage;
  const Area wanted = task.graph->placement().in_windows() ? area_with_siblings(access, task.body->accesses)
                                                           : storage.tiles().area();
  return storage.acquire_on_gpu(access, wanted, queue, task.received);
}

std::vector<Address> acquire_on_gpu(Task& task, GpuQueue& queue) {
  const std::vector<Access>& accesses = task.body->accesses;
  std::vector<Address> addresses(accesses.size());
  for (const bool reads : {true, false}) {
    for (std::size_t k = 0; k < accesses.size(); ++k) {
      if (!is_empty(accesses[k]) && (accesses[k].mode == Mode::in) == reads)
        addresses[k] = acquire_on_gpu(task, accesses[k], queue);
    }
  }
  return addresses;
}

void run_on_cpu(std::unique_ptr<Task> task) {
  Graph& graph = *task->graph;
  Graph* const outer_graph = std::exchange(running_graph, &graph);
  try {
    const TaskRange range(*task);
    const auto addresses = acquire_on_host(*task);
    // Waiting for the GPU may have brought its fault to light.
    if (graph.placement().gpu == nullptr || !graph.has_failed()) {
      const PooledCpuContext context;
      const KeptBlasBuffer blas_buffer;
      const Clock::time_point start = Clock::now();
      task->body->run(context, addresses);
      task->kernel_seconds = seconds_since(start);
      task->memory_in_use = host_pool().in_use();
      if (graph.placement().uses_queues()) cost_model().record(*task, nullptr, task->kernel_seconds);
      if (trace::is_on()) trace::cpu_task(graph.names_of(*task), start, task->kernel_seconds);
    }
  } catch (...) {
    graph.fail(current_failure());
  }
  running_graph = outer_graph;
  Graph::end(std::move(task));
}

int stream_of(const Task& task) { return task.critical ? critical_stream : bulk_stream; }

void launch(Task& task, GpuQueue& queue) noexcept {
  Graph& graph = *task.graph;
  queue.memory_limit = graph.placement().memory_limit(task.owner);
  queue.may_withdraw = graph.placement().can_fall_back_to_cpus();
  // A plan that streams fills the GPU, and has only an estimate of what its kernels will ask for.
  queue.may_spill_scratch = queue.may_withdraw || graph.placement().out_of_core;
  try {
    const TaskRange range(task);
    const auto addresses = acquire_on_gpu(task, queue);
    const Clock::time_point start = Clock::now();
    queue.run(*task.body, addresses);
    task.launch_seconds = seconds_since(start);
    task.memory_in_use = task.gpu->pool().in_use();
    if (trace::is_on()) trace::launch(graph.names_of(task), start, task.launch_seconds);
  } catch (const OutOfMemory&) {
    queue.is_withdrawn = queue.can_withdraw();
    if (!queue.is_withdrawn) graph.fail(std::current_exception());
  } catch (...) {
    graph.fail(current_failure());
  }
  task.evicted = queue.evicted;
}

void end_on_gpu(std::unique_ptr<Task> task, const GpuTimes& times, const std::exception_ptr& error) noexcept {
  Graph& graph = *task->graph;
  Gpu& gpu = *task->gpu;
  task->kernel_seconds = times.kernel_seconds;
  task->received.seconds = times.upload_seconds;
  if (error) {
    graph.fail(error);
  } else {
    cost_model().record(*task, &gpu, times.kernel_seconds);
    gpu.bus().record_upload(task->received);
    if (trace::is_on())
      trace::gpu_task(graph.names_of(*task), gpu.ordinal(), stream_of(*task), times, task->received.bytes);
  }
  Graph::end(std::move(task));
}

/// Something else has taken the GPU's memory since the operation was placed. The task runs on this thread, as
/// those that depend on it begin when it returns.
void fall_back_to_cpu(std::unique_ptr<Task> task, Ticket withdrawn) {
  // Its copies may still be reading the host's tiles.
  wait_for(withdrawn);
  task->graph->move_to_cpus(*task);
  const Token token;
  run_on_cpu(std::move(task));
}

void queue_on_gpu(std::unique_ptr<Task> owned) {
  Task* task = owned.release();
  Ticket withdrawn;
  task->gpu->enqueue({stream_of(*task), task->expected_seconds, task->graph->fault_word(), trace::is_on(),
                      task->graph->executor().is_polled(),
                      [task, &withdrawn](GpuQueue& queue) {
                        launch(*task, queue);
                        if (queue.is_withdrawn) withdrawn = queue.ticket();
                      },
                      [task](const GpuTimes& times, const std::exception_ptr& error) {
                        end_on_gpu(std::unique_ptr<Task>(task), times, error);
                      }});
  if (withdrawn.gpu != nullptr) fall_back_to_cpu(std::unique_ptr<Task>(task), withdrawn);
}

}  // namespace

void cancellation_point() {
  // The operation keeps its first failure, so nobody sees this one.
  if (running_graph != nullptr && running_graph->is_stopping()) throw Cancelled("the task was abandoned");
}

void execute(std::unique_ptr<Task> task) noexcept {
  if (!task->graph->begin(*task)) {
    Graph::end(std::move(task));
  } else if (task->gpu != nullptr) {
    queue_on_gpu(std::move(task));
  } else {
    run_on_cpu(std::move(task));
  }
}

}  // namespace eigentile::runtime
