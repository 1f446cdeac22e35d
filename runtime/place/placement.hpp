// Where an operation runs, and on which executor. That fixes its plan.
#pragma once

#include <eigentile/execution.hpp>
#include <limits>
#include <vector>

#include "runtime/config/policy.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/place/call.hpp"
#include "runtime/place/verdict.hpp"
#include "runtime/place/workload.hpp"

namespace eigentile::runtime {

enum class ExecutorKind {
  /// The calling thread runs each task as it is submitted, or queues it on the GPU.
  calling_thread,
  /// Tasks become kernels on the caller's CUDA stream, and on side streams that fork from it and join it.
  stream,
  starpu,
};

/// What all ranks of an operation have, so that all make the same plan.
struct RanksInCommon {
  /// Zero unless its matrices are distributed.
  Index count = 0;
  Index cores = 0;
  bool gpu_first = false;
};

struct Placement {
  Device data;
  ExecutorKind executor = ExecutorKind::starpu;
  Completion completion = Completion::future;
  /// Null if the operation has only CPUs.
  Gpu* gpu = nullptr;
  /// The other GPUs that share the work.
  std::vector<Gpu*> peers{};
  /// The GPUs cannot hold all that their tasks need, so the plan must make the most of what they have.
  bool out_of_core = false;
  /// The bytes that the plan may count on, on each GPU.
  double room = std::numeric_limits<double>::infinity();
  /// For each GPU, what its pool may hold. Empty unless the operation works in windows.
  std::vector<std::size_t> memory_limits{};
  /// The plan is made for the GPU, and a CPU takes a task only if it is sooner even with the way back.
  /// Otherwise the reverse holds.
  bool gpu_first = false;
  bool gpu_only = false;
  /// False for a user's graph, of which nothing is known in advance.
  bool planned = true;
  int budget = 0;
  /// The part of the budget that other processes left when the operation began.
  int share = 0;
  /// The number of cores that the plan should keep busy.
  int cores = 0;
  /// The workload's, which counts against the backlog.
  double bytes_held = 0;
  /// The workload on one core, as tasks are estimated.
  double serial_seconds = 0;
  /// The estimate for the side that the plan is made for.
  double seconds = 0;
  /// The workload's.
  Index members = 1;
  bool has_long_sums = true;
  RanksInCommon ranks{};
  Policy policy{};
  Verdict verdict{};
  Clock::time_point began = Clock::now();

  std::size_t gpu_count() const { return gpu != nullptr ? 1 + peers.size() : 0; }
  Gpu& gpu_at(std::size_t k) const { return k == 0 ? *gpu : *peers[k - 1]; }
  /// Members in lock-step each count on their own share of the multiprocessors.
  GpuLimits gpu_limits() const {
    GpuLimits limits = gpu->limits();
    limits.multiprocessors /= static_cast<int>(members);
    return limits;
  }
  /// Whether a GPU holds just the parts of each matrix that its tasks touch.
  bool in_windows() const { return !memory_limits.empty(); }
  std::size_t memory_limit(std::size_t k) const {
    return in_windows() ? memory_limits[k] : MemoryPool::unlimited;
  }
  /// If not, each task has ended when it has been submitted, and nothing asks how long it takes.
  bool uses_queues() const { return executor == ExecutorKind::starpu || gpu != nullptr; }
  bool stays_on_one_gpu() const { return data.is_gpu() && peers.empty(); }
  /// Whether one GPU does all of it, on whole matrices.
  bool is_all_on_one_gpu() const { return gpu_only && !in_windows(); }
  /// Whether the process needs a share of the machine's cores while the operation has tasks.
  bool holds_cores() const { return executor == ExecutorKind::starpu && !gpu_only; }
  /// Whether the CPUs finish the operation if its GPU turns out to be full, even if it is `gpu_only`.
  bool can_fall_back_to_cpus() const { return !data.is_gpu() && budget > 0; }
  /// Where workspace belongs, unless it is in windows.
  Device site() const { return gpu_first ? Device::gpu(gpu->ordinal()) : Device::host(); }
};

/// What the choice of an executor needs to know of the machine at this moment.
struct Snapshot {
  /// False in a forked child, and inside a task, whose token the workers might wait for.
  bool has_workers = true;
  bool input_is_pending = false;
  /// For GPU data: work is queued on the caller's stream.
  bool stream_is_busy = false;
};

/// A pure function. The placement has its devices, its estimate and the policy.
ExecutorKind choose_executor(const Placement& placement, const Snapshot& snapshot);

/// Both start the GPU if they choose one, and throw if there is nothing to run on.
Placement place_operation(const Call& call, const Workload& workload, bool has_workers = true);
/// For a user's graph.
Placement place_unknown_work(const Call& call, bool has_workers = true);
/// For one rank's part of the work, which is unknown if it is null.
Placement place_on_rank(const Call& call, const Workload* whole, int ranks);

}  // namespace eigentile::runtime
