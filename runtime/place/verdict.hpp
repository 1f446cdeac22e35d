// Why an operation was placed as it was. Only a report puts it into words.
#pragma once

namespace eigentile::runtime {

struct Verdict {
  enum class Cause {
    /// The estimates below decided.
    finish_time,
    data_on_gpu,
    no_cpu_budget,
    kept_on_host,
    built_without_cuda,
    gpus_excluded,
    deterministic,
    no_gpu,
    too_short,
    too_large,
    // For a user's graph.
    task_by_task,
    gpu_not_started,
  };

  Cause cause = Cause::finish_time;
  double cpu_seconds = 0;
  /// With the transfers both ways, but without the start.
  double gpu_seconds = 0;
  /// Zero for a GPU that has been started.
  double start_seconds = 0;
  /// Sending the input.
  double receive_seconds = 0;
  double bytes_in = 0;
};

}  // namespace eigentile::runtime
