#include "runtime/place/placement.hpp"

#include <algorithm>
#include <atomic>
#include <eigentile/config.hpp>
#include <eigentile/error.hpp>

#include "runtime/cores/budget.hpp"
#include "runtime/cores/ledger/membership.hpp"
#include "runtime/data/storage.hpp"
#include "runtime/gpu/gpu_choice.hpp"
#include "runtime/place/cost_model.hpp"
#include "runtime/place/gpu_plan.hpp"
#include "runtime/trace/trace.hpp"

namespace eigentile::runtime {
namespace {

using Cause = Verdict::Cause;

/// What a GPU is taken to do until it has been started.
constexpr GpuSpeed typical_gpu{15e12, 5e12, 800e9};
/// So many cores use up the host's memory bandwidth.
constexpr int streaming_cores = 4;
/// Deterministic plans must not depend on the budget.
constexpr int deterministic_cores = 16;

bool has_fixed_rule(const Placement& placement) { return placement.policy.task_takes_gpu != nullptr; }

double cpu_seconds(const Workload& workload, int cores) {
  // Tile algorithms reach about half of a core's GEMM rate, and small ones cannot feed many cores.
  const double serial = prior_cpu_seconds(workload.cost) * (workload.double_precision ? 1.5 : 0.9);
  constexpr double seconds_for_one_core = 4e-3;
  return serial / std::clamp(std::sqrt(serial / seconds_for_one_core), 1.0, static_cast<double>(cores));
}

/// What a cold GPU would have saved is added up, and it is started once that would have paid for its start.
/// So one small call never starts it, and a loop of them loses at most one start-up time. A start that
/// fails must be earned anew.
bool worth_starting_gpu(double saving, const Policy& policy) {
  static std::atomic<double> missed_savings = 0;
  if (saving <= 0 || missed_savings.fetch_add(saving) + saving <= policy.gpu_start_seconds) return false;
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
Placement required_placement(const Call& call, const Settings& settings) {
  const Device data = call.data();
  trace::start_if_asked();
  Placement placement{
      .data = data, .completion = call.completion(), .gpu = call.gpu(), .policy = default_policy()};
  placement.budget = apply_budget();
  placement.share = placement.budget;
  placement.cores = settings.deterministic ? deterministic_cores : placement.budget;
  if (settings.gpus.kind == GpuSetting::Kind::list) allowed_gpus(settings.gpus);
  if (!data.is_gpu() && placement.budget == 0) {
    placement.gpu = gpu_for_host_data(settings.gpus);
    if (placement.gpu == nullptr) {
      throw ResourceError("EIGENTILE_CPU_BUDGET is 0, which needs a GPU, but " +
                          allowed_gpus(settings.gpus).why_none);
    }
  }
  placement.gpu_only = placement.gpu_first = placement.gpu != nullptr;
  const bool kept_on_host =
      call.execution().stay_on_host && settings.gpus.kind == GpuSetting::Kind::automatic;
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
  if (placement.gpu_only) return;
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
    if (!writers.empty() && writers.back()->is_planned_for_gpu()) return {.on_host = input.bytes};
    return {.pageable_on_gpu = input.bytes};
  }
  return input.tiled->missing_bytes(input.tiled->tiles().area(), Mode::in, *gpu);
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
  verdict.receive_seconds = missing.upload_seconds(bus);
  verdict.cpu_seconds =
      cpu_seconds_beside(bus, workload, cores) + bus.seconds(Route::to_host, missing.on_host);
  verdict.gpu_seconds =
      handover_seconds + verdict.receive_seconds + bus.seconds(Route::to_host, bytes_back) +
      gpu_seconds(workload, gpu != nullptr ? gpu->speed() : typical_gpu, plan.peers.size() + 1);
  return verdict.cpu_seconds - verdict.gpu_seconds;
}

/// Of work that goes to `gpu`. A solver sends its whole input there, whichever tasks the CPUs take.
bool is_too_short_to_share(const Verdict& verdict, const Workload& workload, const Gpu& gpu,
                           const Policy& policy) {
  const double shareable =
      workload.independent_parts ? verdict.gpu_seconds : gpu_seconds(workload, gpu.speed());
  return shareable < policy.shared_seconds;
}

/// Whether a started GPU will do all of it, however many cores other processes leave. A claim on those
/// would take a good part of such a call.
bool is_short_gpu_work(const Placement& placement, const Workload& workload, const Settings& settings) {
  Gpu* gpu = placement.verdict.cause == Cause::finish_time ? warm_gpu(settings.gpus) : nullptr;
  if (gpu == nullptr || gpu->is_lost() || has_fixed_rule(placement)) return false;
  Verdict verdict;
  return estimate_saving(verdict, placement.budget, workload, gpu) > 0 &&
         is_too_short_to_share(verdict, workload, *gpu, placement.policy);
}

void weigh_gpu(Placement& placement, const Workload& workload, const Settings& settings) {
  Verdict& verdict = placement.verdict;
  const int cores = std::max(placement.share, 1);
  const double typical_saving = estimate_saving(verdict, cores, workload, nullptr);
  Gpu* gpu = warm_gpu(settings.gpus);
  if (gpu == nullptr) {
    if (!worth_starting_gpu(typical_saving, placement.policy)) {
      verdict.start_seconds = placement.policy.gpu_start_seconds;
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
  // If even the input takes longer to send than the CPUs need for everything, the GPU is left out of it.
  const bool too_late = verdict.receive_seconds >= verdict.cpu_seconds;
  const bool too_short_to_help = !gpu_first && verdict.cpu_seconds < placement.policy.shared_seconds;
  if ((too_late || too_short_to_help) && !has_fixed_rule(placement)) return;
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
  placement.gpu_only = gpu_first && is_too_short_to_share(verdict, workload, *gpu, placement.policy) &&
                       !has_fixed_rule(placement);
  if (gpu_first) take_gpus(placement, workload, plan, settings);
}

/// The choice between the CPUs and a GPU, for host data.
void choose_side(Placement& placement, const Workload& workload, const Settings& settings) {
  // With cold caches, the estimates alone would add a tenth to the smallest calls.
  if (placement.verdict.cpu_seconds <= placement.policy.inline_seconds / 4 && !has_fixed_rule(placement)) {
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

bool is_stream_busy(const Call& call) {
  return call.gpu() != nullptr && call.completion() == Completion::future &&
         !call.gpu()->is_idle(call.stream().handle);
}

}  // namespace

ExecutorKind choose_executor(const Placement& placement, const Snapshot& snapshot) {
  const Policy& policy = placement.policy;
  if (placement.completion != Completion::future && placement.stays_on_one_gpu() &&
      policy.uses_callers_stream)
    return ExecutorKind::stream;
  if (!snapshot.has_workers) return ExecutorKind::calling_thread;
  // Only StarPU can hold a task back, and order it after those of other operations.
  if (!placement.planned || snapshot.input_is_pending || snapshot.stream_is_busy) return ExecutorKind::starpu;
  const double short_seconds =
      placement.is_all_on_one_gpu() ? policy.inline_gpu_seconds : policy.inline_seconds;
  return placement.seconds < short_seconds ? ExecutorKind::calling_thread : ExecutorKind::starpu;
}

Placement place_operation(const Call& call, const Workload& workload, bool has_workers) {
  const Settings settings = settings_for(call.execution());
  // Work that is short enough to run inline stays out of the ledger, and on its caller's CPU.
  const bool is_long =
      cpu_seconds(workload, 1) >= default_policy().inline_seconds || workload.input_pending();
  if (is_long && !call.data().is_gpu()) refresh_cpu_allocation();
  Placement placement = required_placement(call, settings);
  placement.bytes_held = workload.bytes_held;
  placement.members = workload.members;
  placement.has_long_sums = workload.has_long_sums;
  placement.serial_seconds = prior_cpu_seconds(workload.cost);
  if (is_long && has_workers && !is_short_gpu_work(placement, workload, settings))
    claim_share(placement, settings);
  const double on_cpus = cpu_seconds(workload, std::max(placement.share, 1));
  placement.verdict.cpu_seconds = on_cpus;
  if (placement.gpu_only && call.completion() != Completion::in_stream_order)
    take_gpus_or_refuse(placement, workload, settings);
  if (placement.verdict.cause == Cause::finish_time) choose_side(placement, workload, settings);
  placement.seconds = placement.gpu_first ? gpu_seconds(workload, placement.gpu->speed()) : on_cpus;
  placement.executor =
      choose_executor(placement, {has_workers, workload.input_pending(), is_stream_busy(call)});
  return placement;
}

Placement place_unknown_work(const Call& call, bool has_workers) {
  const Settings settings = settings_for(call.execution());
  refresh_cpu_allocation();
  Placement placement = required_placement(call, settings);
  placement.planned = false;
  if (has_workers) claim_share(placement, settings);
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
  placement.executor = choose_executor(placement, {.has_workers = has_workers});
  return placement;
}

Placement place_on_rank(const Call& call, const Workload* whole, int ranks) {
  Workload part = whole != nullptr ? *whole : Workload{};
  for (double* each : {&part.cost.flops, &part.cost.bytes, &part.bytes_moved, &part.bytes_held})
    *each /= ranks;
  // The input is on other ranks, so the tasks must be able to wait for it.
  part.inputs = {{{.pending = true}}};
  Placement placement = whole != nullptr ? place_operation(call, part) : place_unknown_work(call);
  if (placement.gpu != nullptr && !placement.in_windows())
    take_gpus(placement, part, {.peers = {}, .out_of_core = true}, settings_for(call.execution()));
  // No plan may depend on one rank's memory.
  placement.room = std::numeric_limits<double>::infinity();
  placement.out_of_core = placement.in_windows();
  return placement;
}

}  // namespace eigentile::runtime
