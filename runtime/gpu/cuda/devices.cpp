// The process's GPUs, each started when it is first needed.
#include <algorithm>
#include <atomic>
#include <eigentile/error.hpp>
#include <mutex>

#include "runtime/cores/backlog.hpp"
#include "runtime/gpu/cuda/architectures.hpp"
#include "runtime/gpu/cuda/cuda_gpu.hpp"
#include "runtime/os/fork.hpp"

namespace eigentile::runtime {
namespace {

struct StartedGpus {
  /// Held for the whole of a start, which takes long.
  std::mutex starting;
  std::mutex mutex;
  std::vector<Gpu*> gpus;
};

StartedGpus& started() {
  return per_process<StartedGpus>([] { return StartedGpus(); });
}

GpuSurvey ask_driver() {
  static std::atomic<int> first_asked_in = fork_generation();
  if (first_asked_in != fork_generation()) return {.why_none = "CUDA cannot be used in a forked child"};
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess || count == 0) {
    cudaGetLastError();
    const bool no_driver = status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary;
    return {.why_none = no_driver ? "no GPU was found: there is no CUDA driver, or it is too old"
                                  : std::string("no GPU was found: ") + cudaGetErrorString(status)};
  }
  GpuSurvey survey;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "reading a GPU's properties");
    survey.gpus.push_back({ordinal, properties.name, properties.totalGlobalMem,
                           properties.multiProcessorCount, properties.major * 10 + properties.minor});
    if (const auto why = why_no_code_for(survey.gpus.back().compute_capability))
      survey.unusable[ordinal] = survey.gpus.back().name + " " + *why;
  }
  return survey;
}

Gpu* find_started(int ordinal) {
  const std::lock_guard lock(started().mutex);
  const auto found = std::ranges::find(started().gpus, ordinal, &Gpu::ordinal);
  return found == started().gpus.end() ? nullptr : *found;
}

}  // namespace

const GpuSurvey& survey_gpus() { return per_process<GpuSurvey>(ask_driver); }

std::optional<int> gpu_of_host_program() { return device_with_context(); }

Gpu& start_gpu(int ordinal) {
  if (Gpu* gpu = find_started(ordinal)) return *gpu;
  const std::lock_guard one_at_a_time(started().starting);
  if (Gpu* gpu = find_started(ordinal)) return *gpu;

  const GpuSurvey& survey = survey_gpus();
  const std::string refusal = "cannot use GPU " + std::to_string(ordinal) + ": ";
  if (survey.gpus.empty()) throw ResourceError(refusal + survey.why_none);
  if (ordinal < 0 || ordinal >= std::ssize(survey.gpus)) {
    throw InvalidArgument(refusal + "the GPUs are 0 to " + std::to_string(survey.gpus.size() - 1));
  }
  if (survey.unusable.contains(ordinal)) throw ResourceError(refusal + survey.unusable.at(ordinal));
  Gpu& gpu = make_cuda_gpu(survey.gpus[ordinal]);
  // Again, to come before CUDA's own exit handlers.
  finish_tasks_at_exit();
  const std::lock_guard lock(started().mutex);
  started().gpus.push_back(&gpu);
  return gpu;
}

std::vector<Gpu*> started_gpus() {
  const std::lock_guard lock(started().mutex);
  return started().gpus;
}

}  // namespace eigentile::runtime
