#include "runtime/place/placement.hpp"

#include <algorithm>
#include <atomic>
#include <eigentile/config.hpp>
#include <eigentile/error.hpp>

#include "runtime/cores/budget.hpp"
#include "runtime/cores/inside_task.hpp"
#include "runtime/cores/ledger/membership.hpp"
#include "runtime/cores/scheduler.hpp"
#include "runtime/data/storage.hpp"
#include "runtime/executors/execute.hpp"
#include "runtime/gpu/gpu_choice.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/place/cost_model.hpp"
#include "runtime/place/gpu_plan.hpp"
#include "runtime/place/loop_trial.hpp"
#include "runtime/trace/trace.hpp"

namespace eigentile::runtime {
namespace {

using Cause = Verdict::Cause;

/// Below this, handing tasks to other threads costs more than it gains.
constexpr double inline_seconds = 1e-3;
/// The same for work that one GPU does alone, where the caller only launches the kernels.
constexpr double inline_gpu_seconds = 5e-3;
/// A context, library handles and the first loading of kernels.
constexpr double gpu_start_seconds = 1.0;
/// Noticing on one side that the other has finished.
constexpr double handover_seconds = 100e-6;
/// In a shorter operation, handovers cost more than the slower side contributes.
constexpr double shared_seconds = 100 * handover_seconds;
/// What a GPU is taken to do until it has been started.
constexpr GpuSpeed typical_gpu{15e12, 5e12, 800e9};
/// So many cores use up the host's memory bandwidth.
constexpr int streaming_cores = 4;
/// Deterministic plans must not depend on the budget.
constexpr int deterministic_cores = 16;

std::atomic<bool (*)(const Task&)> placement_override = nullptr;

double cpu_seconds(const Workload& workload, int cores) {
  // Tile algorithms reach about half of a core's GEMM rate, and small ones cannot feed many cores.
  const double serial = prior_cpu_seconds(workload.cost) * (workload.double_precision ? 1.5 : 0.9);
  return serial / std::clamp(std::sqrt(serial / inline_seconds) / 2, 1.0, static_cast<double>(cores));
}

/// What a cold GPU would have saved is added up, and it is started once that would have paid for its start.
/// So one small call never starts it, and a loop of them loses at most one start-up time. A start that
/// fails must be earned anew.
bool worth_starting_gpu(double saving) {
  static std::atomic<double> missed_savings = 0;
  if (saving <= 0 || missed_savings.fetch_add(saving) + saving <= gpu_start_seconds) return false;
  missed_savings = 0;
  return true;
}

/// A GPU that is merely broken or full must not fail work that the CPUs can do.
Gpu* optional_gpu(const GpuSetting& setting) {
  try {
    return gpu_for_host_data(setting);
  } catch (const ResourceError&) {
    return nullptr;
  }
}

Settings settings_for(const Execution& execution) {
  Settings settings = current_settings();
  settings.deterministic |= execution.deterministic;
  return settings;
}

/// Settles all that does not depend on the work. If `gpu_only` is left false, a GPU may still be added.
Placement required_placement(Device data, const Settings& settings, const Execution& execution) {
  if (DrivingGpu::on_this_thread())
    throw InvalidArgument("an operation cannot be started from a codelet on a GPU, or from a GPU allocator");
  trace::start_if_asked();
  Placement placement{.data = data};
  placement.budget = apply_budget();
  placement.share = placement.budget;
  placement.cores = settings.deterministic ? deterministic_cores : placement.budget;
  // A task that starts an operation holds a token, for which the workers might wait for ever.
  placement.run_inline = !starpu_is_usable() || Token::held_by_this_thread();
  if (settings.gpus.kind == GpuSetting::Kind::list) allowed_gpus(settings.gpus);
  if (data.is_gpu()) {
    placement.gpu = &gpu_for_device_data(settings.gpus, data.ordinal());
  } else if (placement.budget == 0) {
    placement.gpu = gpu_for_host_data(settings.gpus);
    if (placement.gpu == nullptr) {
      throw ResourceError("EIGENTILE_CPU_BUDGET is 0, which needs a GPU, but " +
                          allowed_gpus(settings.gpus).why_none);
    }
  }
  placement.gpu_only = placement.gpu_first = placement.gpu != nullptr;
  const bool kept_on_host = execution.stay_on_host && settings.gpus.kind == GpuSetting::Kind::automatic;
  placement.verdict.cause = data.is_gpu()                                  ? Cause::data_on_gpu
                            : placement.gpu_only                           ? Cause::no_cpu_budget
                            : kept_on_host                                 ? Cause::kept_on_host
                            : !built_with_cuda                             ? Cause::built_without_cuda
                            : settings.gpus.kind == GpuSetting::Kind::none ? Cause::gpus_excluded
                            : settings.deterministic                       ? Cause::deterministic
                                                                           : Cause::finish_time;
  return placement;
}

void claim_share(Placement& placement, const Settings& settings) {
  if (!placement.holds_cores()) return;
  placement.share = std::min(placement.budget, ledger::membership().claim());
  if (!settings.deterministic) placement.cores = placement.share;
}

/// Where an operand lies now, or will once it has been computed. `gpu` is null if none has been started.
Storage::MissingBytes whereabouts(const InputLocation& input, Gpu* gpu) {
  if (gpu == nullptr || input.bytes == 0) return {.pageable_on_gpu = input.bytes};
  if (input.tiled == nullptr) {
    if (gpu->is_pinned(input.data)) return {.pinned_on_gpu = input.bytes};
    return {.pageable_on_gpu = input.bytes};
  }
  if (input.pending) {
    const auto writers = input.tiled->writers();
    if (!writers.empty() && writers.back()->placement().gpu_first) return {.on_host = input.bytes};
    return {.pageable_on_gpu = input.bytes};
  }
  return input.tiled->missing_bytes(input.tiled->tiles().area(), Mode::in, *gpu);
}

double upload_seconds(const Bus& bus, const Storage::MissingBytes& missing) {
  return bus.seconds(Route::from_pageable, missing.pageable_on_gpu) +
         bus.seconds(Route::from_pinned, missing.pinned_on_gpu);
}

/// Work that is one pass over its data is measured against the bus, so that no fast bus can make it look
/// worth sending: a copy of pageable memory is itself two passes of one core.
double cpu_seconds_beside(const Bus& bus, const Workload& workload, int cores) {
  const double estimate = cpu_seconds(workload, cores);
  const Cost pass{.bytes = std::min(workload.cost.bytes, workload.bytes_moved)};
  if (prior_cpu_seconds(workload.cost) > prior_cpu_seconds(pass)) return estimate;
  const double one_pass = bus.seconds(Route::from_pageable, workload.bytes_moved) / 2;
  return std::min(estimate, one_pass / std::min(cores, streaming_cores));
}

/// Fills in the verdict's estimates for `gpu`, or for a typical one, and returns what it would save.
double estimate_saving(Verdict& verdict, int cores, const Workload& workload, Gpu* gpu,
                       const GpuPlan& plan = {}) {
  static const Bus typical_bus;
  const Bus& bus = gpu != nullptr ? gpu->bus() : typical_bus;
  Storage::MissingBytes missing;
  double bytes_back = workload.bytes_moved;
  for (const InputLocation& input : workload.inputs) {
    missing += whereabouts(input, gpu);
    bytes_back -= input.bytes;
  }
  if (plan.out_of_core && workload.division) bytes_back += workload.division->bytes_streamed;
  verdict.bytes_in = missing.pageable_on_gpu + missing.pinned_on_gpu;
  verdict.receive_seconds = upload_seconds(bus, missing);
  verdict.cpu_seconds =
      cpu_seconds_beside(bus, workload, cores) + bus.seconds(Route::to_host, missing.on_host);
  verdict.gpu_seconds =
      handover_seconds + verdict.receive_seconds + bus.seconds(Route::to_host, bytes_back) +
      gpu_seconds(workload, gpu != nullptr ? gpu->speed() : typical_gpu, plan.peers.size() + 1);
  return verdict.cpu_seconds - verdict.gpu_seconds;
}

/// Of work that goes to `gpu`. A solver sends its whole input there, whichever tasks the CPUs take.
bool is_too_short_to_share(const Verdict& verdict, const Workload& workload, const Gpu& gpu) {
  const double shareable =
      workload.independent_parts ? verdict.gpu_seconds : gpu_seconds(workload, gpu.speed());
  return shareable < shared_seconds;
}

/// Whether a started GPU will do all of it, however many cores other processes leave. A claim on those
/// would take a good part of such a call.
bool is_short_gpu_work(const Placement& placement, const Workload& workload, const Settings& settings) {
  Gpu* gpu = placement.verdict.cause == Cause::finish_time ? warm_gpu(settings.gpus) : nullptr;
  if (gpu == nullptr || gpu->is_lost() || placement_override != nullptr) return false;
  Verdict verdict;
  return estimate_saving(verdict, placement.budget, workload, gpu) > 0 &&
         is_too_short_to_share(verdict, workload, *gpu);
}

/// Of work that the estimates give to a GPU. It runs inline on either side, and so ends before the next call.
bool loop_takes_cpu(const Verdict& verdict, const Workload& workload) {
  thread_local LoopTrial trial;
  const bool is_close = cpu_seconds(workload, 1) < 2 * std::min(verdict.gpu_seconds, inline_seconds);
  return is_close && !workload.input_pending() && placement_override == nullptr &&
         trial.takes_cpu(workload.cost.flops, Clock::now());
}

void weigh_gpu(Placement& placement, const Workload& workload, const Settings& settings) {
  Verdict& verdict = placement.verdict;
  const int cores = std::max(placement.share, 1);
  const double typical_saving = estimate_saving(verdict, cores, workload, nullptr);
  Gpu* gpu = warm_gpu(settings.gpus);
  if (gpu == nullptr) {
    if (!worth_starting_gpu(typical_saving)) {
      verdict.start_seconds = gpu_start_seconds;
      return;
    }
    gpu = optional_gpu(settings.gpus);
  }
  if (gpu == nullptr || gpu->is_lost()) {
    verdict.cause = Cause::no_gpu;
    return;
  }
  GpuPlan plan = plan_gpus(*gpu, placement.data, workload, settings);
  const bool gpu_first = estimate_saving(verdict, cores, workload, gpu, plan) > 0;
  if (gpu_first && loop_takes_cpu(verdict, workload)) {
    verdict.cause = Cause::tried_in_a_loop;
    placement.run_inline = true;
    return;
  }
  // If even the input takes longer to send than the CPUs need for everything, the GPU is left out of it.
  const bool too_late = verdict.receive_seconds >= verdict.cpu_seconds;
  const bool too_short_to_help = !gpu_first && verdict.cpu_seconds < shared_seconds;
  if ((too_late || too_short_to_help) && placement_override == nullptr) return;
  if (!gpu_first && (plan.out_of_core || !plan.peers.empty())) {
    // A GPU that only helps the CPUs is alone, and holds whole matrices.
    Workload undivided = workload;
    undivided.division.reset();
    plan = plan_gpus(*gpu, placement.data, undivided, settings);
  }
  if (!plan.fits) {
    verdict.cause = Cause::too_large;
    return;
  }
  placement.gpu = gpu;
  placement.gpu_first = gpu_first;
  placement.gpu_only =
      gpu_first && is_too_short_to_share(verdict, workload, *gpu) && placement_override == nullptr;
  if (gpu_first) take_gpus(placement, workload, plan, settings);
}

/// The choice between the CPUs and a GPU, for host data.
void choose_side(Placement& placement, const Workload& workload, const Settings& settings) {
  // With cold caches, the estimates alone would add a tenth to the smallest calls.
  if (placement.verdict.cpu_seconds <= inline_seconds / 4 && placement_override == nullptr) {
    placement.verdict.cause = Cause::too_short;
    return;
  }
  try {
    Placement weighed = placement;
    weigh_gpu(weighed, workload, settings);
    // The graph cannot do without one, and will find this one in the pool's cache.
    if (weighed.gpu != nullptr) weighed.gpu->make_fault_word();
    placement = std::move(weighed);
  } catch (const ResourceError&) {
    placement.verdict.cause = Cause::no_gpu;
  }
}

/// For work that no CPU may take.
void take_gpus_or_refuse(Placement& placement, const Workload& workload, const Settings& settings) {
  if (!workload.division) return;
  const GpuPlan plan = plan_gpus(*placement.gpu, placement.data, workload, settings);
  if (!plan.fits) {
    const auto text = [](double bytes) { return std::to_string(static_cast<std::size_t>(bytes)); };
    throw OutOfMemory("the smallest tasks need " + text(plan.bytes_needed) + " bytes on GPU " +
                      std::to_string(placement.gpu->ordinal()) + ", but " + text(plan.bytes_free) +
                      " are free" + (settings.gpu_memory ? " within EIGENTILE_GPU_MEMORY" : "") +
                      ", and the CPU budget is 0");
  }
  take_gpus(placement, workload, plan, settings);
}

/// Starts what the tasks will need, so that they cannot fail to, and the report counts it as start-up.
void prepare(Placement& placement) {
  if (placement.uses_queues()) cost_model();
  if (placement.run_inline) return;
  try {
    start_starpu(placement);
  } catch (const ResourceError&) {
    // A user's tasks may write what scheduled ones are still to read, and only StarPU orders those.
    if (!placement.planned) throw;
    placement.run_inline = true;
  }
  if (placement.gpu != nullptr) ledger::membership().use_gpu(placement.gpu->ordinal());
}

}  // namespace

Placement place_operation(Device data, const Workload& workload, const Execution& execution) {
  const Settings settings = settings_for(execution);
  // Work that is short enough to run inline stays out of the ledger, and on its caller's CPU.
  const bool is_long = cpu_seconds(workload, 1) >= inline_seconds || workload.input_pending();
  if (is_long && !data.is_gpu()) refresh_cpu_allocation();
  Placement placement = required_placement(data, settings, execution);
  placement.bytes_held = workload.bytes_held;
  placement.serial_seconds = prior_cpu_seconds(workload.cost);
  if (is_long && !is_short_gpu_work(placement, workload, settings)) claim_share(placement, settings);
  const double on_cpus = cpu_seconds(workload, std::max(placement.share, 1));
  placement.verdict.cpu_seconds = on_cpus;
  if (placement.gpu_only) take_gpus_or_refuse(placement, workload, settings);
  if (placement.verdict.cause == Cause::finish_time) choose_side(placement, workload, settings);
  const double seconds = placement.gpu_first ? gpu_seconds(workload, placement.gpu->speed()) : on_cpus;
  const bool only_launches = workload.independent_parts && placement.stays_on_one_gpu() && !execution.tiling;
  const bool is_short = seconds < (placement.is_all_on_one_gpu() ? inline_gpu_seconds : inline_seconds);
  placement.run_inline |= (is_short || only_launches) && !workload.input_pending();
  prepare(placement);
  return placement;
}

Placement place_unknown_work(Device data, const Execution& execution) {
  const Settings settings = settings_for(execution);
  refresh_cpu_allocation();
  Placement placement = required_placement(data, settings, execution);
  placement.planned = false;
  claim_share(placement, settings);
  if (placement.verdict.cause == Cause::finish_time) {
    // Nothing says that a cold GPU would pay for its start, unless the user asked for it.
    const bool asked = settings.gpus.names_gpus();
    placement.gpu = asked ? optional_gpu(settings.gpus) : warm_gpu(settings.gpus);
    const bool is_lost = placement.gpu != nullptr && placement.gpu->is_lost();
    if (is_lost) placement.gpu = nullptr;
    placement.verdict.cause = placement.gpu != nullptr ? Cause::task_by_task
                              : asked || is_lost       ? Cause::no_gpu
                                                       : Cause::gpu_not_started;
  }
  prepare(placement);
  return placement;
}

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
  const Offer on_gpu{load.gpu_seconds + gpu->backlog_seconds(), upload_seconds(bus, missing),
                     cost_model().seconds(task, gpu), bus.seconds(Route::to_host, written)};

  const auto chosen_by_test = placement_override.load();
  const bool takes_gpu = load.tokens == 0 || (chosen_by_test != nullptr
                                                  ? chosen_by_test(task)
                                                  : gpu_finishes_first(on_cpu, on_gpu, placement.gpu_first));
  task.gpu = takes_gpu ? gpu : nullptr;
  const Offer& taken = takes_gpu ? on_gpu : on_cpu;
  task.expected_seconds = taken.transfer_in + taken.run;
}

void override_task_placement(bool (*on_gpu)(const Task&)) { placement_override = on_gpu; }

}  // namespace eigentile::runtime
