// What the process lets the library use. Each setter overrides its environment variable, may be called
// at any time from any thread, and throws InvalidArgument for a bad value.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace eigentile {

/// EIGENTILE_CPU_BUDGET: "auto", a number of cores, a percentage such as "50%", or "0" for GPU only.
/// Running operations follow from their next task.
void set_cpu_budget(std::string_view budget);
void set_cpu_budget(int cores);
/// The most threads that may compute at once.
int cpu_budget();
/// For bindings: the number of threads that the user gave to the framework around the library, or 0 for none.
/// It caps the budget "auto" from the next operation on. It takes no lock, so it may precede every call.
void set_framework_threads(int threads) noexcept;

/// EIGENTILE_GPUS: "auto", "all", "none", or a list of ordinals such as "0,2".
void set_gpus(std::string_view gpus);

/// EIGENTILE_GPU_MEMORY: the most that the library may hold on each GPU.
void set_gpu_memory_limit(std::size_t bytes);

/// EIGENTILE_DETERMINISTIC: the same bits from host data, whatever the budget and the load.
void set_deterministic(bool enabled);

/// EIGENTILE_CACHE_DIR: where measured task speeds are kept between runs.
void set_cache_directory(std::string_view path);

/// EIGENTILE_TRACE: begins a timeline of the last `events` events, which is written to `path` at exit.
/// "%p" stands for the pid. An empty path ends tracing. Either way, what was recorded so far is dropped.
void set_trace(std::string_view path, std::size_t events = 65536);
/// Writes the timeline now, and returns the file's name. Recording goes on. Throws InvalidArgument if
/// tracing is off, and ResourceError if the file cannot be written.
std::string write_trace();

/// Starts the worker threads, and the GPUs that host data would use. Placement then no longer counts their
/// start-up.
void warm_up();
/// Waits for the tasks in flight, ends the workers if they are idle, and frees cached memory. Matrices and
/// settings stay valid, and the next call starts what it needs. A codelet cannot call it.
void shutdown();

struct GpuInfo {
  int ordinal = 0;
  std::string name;
  std::size_t memory = 0;
  int multiprocessors = 0;
  /// Major times ten plus minor.
  int compute_capability = 0;
};

struct SystemInfo {
  /// The logical CPUs that workers may run on, and where that set comes from.
  std::vector<int> cpus;
  std::string cpus_reason;
  int cpu_budget = 0;
  std::string cpu_budget_reason;
  /// The GPUs that the settings allow, and if there are none, why.
  std::vector<GpuInfo> gpus;
  std::string no_gpu_reason;
  /// The private BLAS: its version and the kernels that it chose.
  std::string blas;
  std::string cache_directory;
};

/// Asks the CUDA driver for its devices, but makes no context on any.
SystemInfo system_info();

}  // namespace eigentile
