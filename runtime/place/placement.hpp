// Where work runs: first a whole operation, which fixes its plan, then each task as it becomes ready.
#pragma once

#include <array>
#include <eigentile/cost.hpp>
#include <eigentile/execution.hpp>
#include <limits>
#include <optional>
#include <vector>

#include "runtime/gpu/gpu.hpp"
#include "runtime/place/task.hpp"
#include "runtime/place/verdict.hpp"

namespace eigentile::runtime {

/// Where an input lies: in a view's memory, or in a tiled matrix.
struct InputLocation {
  const void* data = nullptr;
  Storage* tiled = nullptr;
  double bytes = 0;
  /// It is still being computed, and an inline call would have to wait for it.
  bool pending = false;
};

/// A whole operation, before it is planned.
struct Workload {
  Cost cost;
  bool double_precision = false;
  /// Input and results, which cross the bus if host data goes to a GPU.
  double bytes_moved = 0;
  /// What it allocates where it runs.
  double bytes_held = 0;
  /// The part of `bytes_moved` that goes to the GPU, which is cheaper if it is pinned and free if it is
  /// there already. The rest is taken to come back.
  std::array<InputLocation, 2> inputs{};

  /// Set if its planner can cut it into tasks for several GPUs, or for one that cannot hold it.
  struct Division {
    /// The part of `cost.gpu_steps` that more GPUs do not shorten.
    double serial_steps = 0;
    /// What each further GPU must receive from the others.
    double bytes_shared = 0;
    /// What a GPU must hold with the narrowest tasks.
    double least_bytes = 0;
    /// What crosses the bus beyond `bytes_moved` if the GPU holds only a small part.
    double bytes_streamed = 0;
    /// Its results, which are reserved whole where the data is.
    double bytes_returned = 0;
  };
  std::optional<Division> division{};
  /// As in a batch or a product. On data that is on a GPU they leave a scheduler nothing to decide, and of
  /// host data, a part that a CPU takes need not be sent.
  bool independent_parts = false;

  bool input_pending() const { return inputs[0].pending || inputs[1].pending; }
};

struct Placement {
  Device data;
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
  bool run_inline = false;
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
  Verdict verdict{};
  Clock::time_point began = Clock::now();

  std::size_t gpu_count() const { return gpu != nullptr ? 1 + peers.size() : 0; }
  Gpu& gpu_at(std::size_t k) const { return k == 0 ? *gpu : *peers[k - 1]; }
  /// Whether a GPU holds just the parts of each matrix that its tasks touch.
  bool in_windows() const { return !memory_limits.empty(); }
  std::size_t memory_limit(std::size_t k) const {
    return in_windows() ? memory_limits[k] : MemoryPool::unlimited;
  }
  /// If not, each task has ended when it has been submitted, and nothing asks how long it takes.
  bool uses_queues() const { return !run_inline || gpu != nullptr; }
  bool stays_on_one_gpu() const { return data.is_gpu() && peers.empty(); }
  /// Whether one GPU does all of it, on whole matrices.
  bool is_all_on_one_gpu() const { return gpu_only && !in_windows(); }
  /// Whether only its caller waits for the GPU, and may as well poll it, with no thread in between.
  bool is_attended() const { return stays_on_one_gpu() || (run_inline && is_all_on_one_gpu()); }
  /// Whether the process needs a share of the machine's cores while the operation has tasks.
  bool holds_cores() const { return !run_inline && !gpu_only; }
  /// Whether the CPUs finish the operation if its GPU turns out to be full, even if it is `gpu_only`.
  bool can_fall_back_to_cpus() const { return !data.is_gpu() && budget > 0; }
  /// Where workspace belongs, unless it is in windows.
  Device site() const { return gpu_first ? Device::gpu(gpu->ordinal()) : Device::host(); }
};

/// Both start the GPU if they choose one, and throw if there is nothing to run on.
Placement place_operation(Device data, const Workload& workload, const Execution& execution = {});
Placement place_unknown_work(Device data, const Execution& execution = {});

/// What one kind of worker offers a ready task, in seconds.
struct Offer {
  double queue = 0;
  double transfer_in = 0;
  double run = 0;
  /// Moving what the task writes to the other side.
  double transfer_back = 0;
};

bool gpu_finishes_first(const Offer& cpu, const Offer& gpu, bool gpu_first);

/// Sets the task's `gpu` and `expected_seconds`.
void place_task(Task& task);

/// Replaces the choice by finish time for tasks that could run on either side; null restores it.
/// With it, tests send data back and forth far more than a good placement would.
void override_task_placement(bool (*on_gpu)(const Task&));

}  // namespace eigentile::runtime
