// The constants by which operations are placed and executors chosen.
#pragma once

#include <cstdint>
#include <eigentile/context.hpp>
#include <limits>

namespace eigentile::runtime {

struct Policy {
  /// Below this, handing tasks to other threads costs more than it gains.
  double inline_seconds = 1e-3;
  /// The same for work that one GPU does alone, where the caller only launches the kernels.
  double inline_gpu_seconds = 5e-3;
  /// Below this, a second stream costs more in events than it gains by overlap.
  double two_stream_seconds = 1e-3;
  /// In a shorter operation, handovers between CPUs and a GPU cost more than the slower side contributes.
  double shared_seconds = 10e-3;
  /// A context, library handles and the first loading of kernels.
  double gpu_start_seconds = 1;

  /// If false, the work of the stream executor goes to the other two.
  bool uses_callers_stream = true;
  /// If false, an operation takes only as many of the GPUs that the settings name as shorten it.
  bool takes_all_named_gpus = false;
  /// The most that plans and kernels count on, however large the GPU is.
  GpuLimits most_of_a_gpu{std::numeric_limits<int>::max(), std::numeric_limits<int>::max(),
                          std::numeric_limits<int>::max(), true};
  /// A fixed rule for tasks that could run on either side, by their order of submission. With one, every
  /// operation on host data is shared. By default a task goes where it will finish first.
  bool (*task_takes_gpu)(std::uint64_t sequence) = nullptr;
};

/// It has a file to itself, so that a program can link its own in place of it. Tests and the simulator do.
const Policy& default_policy();

}  // namespace eigentile::runtime
