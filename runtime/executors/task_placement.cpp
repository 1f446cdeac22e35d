#include "runtime/executors/task_placement.hpp"

#include "runtime/cores/scheduler.hpp"
#include "runtime/data/storage.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::runtime {

bool gpu_finishes_first(const Offer& cpu, const Offer& gpu, bool gpu_first) {
  // What is not on the host yet may still be in the making.
  const double cpu_start =
      cpu.transfer_in > 0 ? std::max(cpu.queue, gpu.queue) + handover_seconds : cpu.queue;
  const double on_cpu = cpu_start + cpu.transfer_in + cpu.run;
  // An operation planned for the GPU sends its data there sooner or later, so that is no cost of this task.
  if (gpu_first) return gpu.queue + gpu.run <= on_cpu + cpu.transfer_back;
  return gpu.queue + gpu.transfer_in + gpu.run + handover_seconds + gpu.transfer_back < on_cpu;
}

void place_task(Task& task) {
  const Placement& placement = task.graph->placement();
  if (!placement.uses_queues()) return;
  const bool has_gpu = placement.gpu != nullptr && !task.graph->has_left_gpu();
  Gpu* gpu = has_gpu && task.body->runs_on_gpu() ? &placement.gpu_at(task.owner) : nullptr;
  if (gpu == nullptr || placement.gpu_only) {
    task.gpu = gpu;
    task.expected_seconds = cost_model().seconds(task, gpu);
    return;
  }

  Storage::MissingBytes missing;
  double written = 0;
  for (const Access& access : task.body->accesses) {
    if (is_empty(access)) continue;
    missing += access.block.storage->missing_bytes(Area::of(access.block), access.mode, *gpu);
    if (access.mode == Mode::in) continue;
    written += static_cast<double>(access.block.rows * access.block.cols) *
               static_cast<double>(access.block.storage->layout().element_size);
  }
  const Scheduler::Load load = scheduler().load(gpu->ordinal());
  const Bus& bus = gpu->bus();
  const Offer on_cpu{task.critical ? 0 : load.cpu_seconds, bus.seconds(Route::to_host, missing.on_host),
                     cost_model().seconds(task, nullptr), bus.seconds(Route::from_pageable, written)};
  const Offer on_gpu{load.gpu_seconds + gpu->backlog_seconds(), missing.upload_seconds(bus),
                     cost_model().seconds(task, gpu), bus.seconds(Route::to_host, written)};

  const auto rule = placement.policy.task_takes_gpu;
  const bool takes_gpu =
      load.tokens == 0 ||
      (rule != nullptr ? rule(task.sequence) : gpu_finishes_first(on_cpu, on_gpu, placement.gpu_first));
  task.gpu = takes_gpu ? gpu : nullptr;
  const Offer& taken = takes_gpu ? on_gpu : on_cpu;
  task.expected_seconds = taken.transfer_in + taken.run;
}

}  // namespace eigentile::runtime
