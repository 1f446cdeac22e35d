// How one operation is to run, and how it ran. See docs/explain.md.
#pragma once

#include <cstddef>
#include <eigentile/device.hpp>
#include <eigentile/scalar.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace eigentile {

namespace runtime {
class Ranks;
}

/// The size of a tile. Zero stands for the whole extent.
struct Tiling {
  Index rows = 0;
  Index cols = 0;
};

struct Execution {
  /// Overrides the planner's tiling.
  std::optional<Tiling> tiling{};
  /// For input on a GPU: the stream that produces it. The operation is ordered after what is queued there.
  Stream stream = nullptr;
  /// Called ten times a second, with the fraction done, on a thread that submits or waits for the operation.
  /// If it throws, the operation is cancelled, and the exception goes on once the running tasks have ended.
  std::function<void(double)> progress{};
  /// Once a stop is requested no more tasks start, and the operation fails with Cancelled.
  std::stop_token stop{};
  /// Fills in `Report::graph`.
  bool record_graph = false;
  /// Host data stays on the CPUs, unless the settings ask for a GPU: by naming GPUs, or with a budget of 0.
  bool stay_on_host = false;
  /// As EIGENTILE_DETERMINISTIC=1, for this operation alone.
  bool deterministic = false;
  /// If false, a solver on GPU data returns once its work is queued on `stream`. Its input must then stay
  /// unchanged in that stream's order. On any device, a matrix that fails gets NaN and nothing is thrown.
  bool wait = true;
  /// Supplies a solver's GPU workspace: so many bytes, aligned to 256 and usable in the order of `stream`, or
  /// null. It is called on the calling thread, and each block is dropped there before the solver returns.
  std::function<std::shared_ptr<void>(std::size_t bytes)> workspace{};
  /// An `mpi::Communicator`, among whose ranks a batch or a list is divided. All pass the same one, and all
  /// get all results.
  std::shared_ptr<runtime::Ranks> ranks{};
};

/// Times are sums over tasks, which may run side by side.
struct StageReport {
  std::string name;
  Index cpu_tasks = 0;
  Index gpu_tasks = 0;
  /// In kernels.
  double cpu_seconds = 0;
  double gpu_seconds = 0;
  /// The host's time in queueing GPU kernels.
  double launch_seconds = 0;
  /// In moving the tasks' inputs, either way.
  double transfer_seconds = 0;
  /// Before this stage's tasks, with no task of the operation on any device.
  double waiting_seconds = 0;
};

/// The host with all its cores, or one GPU.
struct DeviceReport {
  Device device;
  Index tasks = 0;
  /// By the codelets' own estimates.
  double flops = 0;
  /// Sums over tasks, as in StageReport. Transfers count for the device that receives them.
  double kernel_seconds = 0;
  double launch_seconds = 0;
  double transfer_seconds = 0;
  /// The part of the operation, after its start-up, in which it had no task here.
  double waiting_seconds = 0;
  std::size_t bytes_received = 0;
  /// The most that the library held here while the operation ran, other live matrices included.
  std::size_t peak_memory = 0;
};

struct Report {
  std::string operation;
  /// Why it ran where it did, such as "CPU: 0.8 ms; the GPU would need 2.7 ms to receive 24 MB".
  std::string reason;
  /// From the call to the end of the last task, plus the fetching of results from a GPU.
  double seconds = 0;
  /// The part of that before the first task was submitted: placement, and starting the workers and the GPU.
  double startup_seconds = 0;
  /// False if the tasks ran on the calling thread as they were submitted.
  bool scheduled = false;
  /// The budget when the operation began, and the part of it that other processes left.
  int cpu_budget = 0;
  int cpu_share = 0;
  Index cpu_tasks = 0;
  Index gpu_tasks = 0;
  /// The host, and then each GPU that ran a task.
  std::vector<DeviceReport> devices;
  std::vector<StageReport> stages;
  /// The tasks and their dependencies in Graphviz's language, if `Execution::record_graph` was set.
  std::string graph;
};

/// The report of the last operation that this thread has waited for.
Report last_report();

/// All but the graph, as lines of text.
std::string to_string(const Report& report);

}  // namespace eigentile
