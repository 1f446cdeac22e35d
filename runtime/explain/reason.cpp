#include "runtime/explain/reason.hpp"

#include <unistd.h>

#include "runtime/trace/wording.hpp"

namespace eigentile::runtime {
namespace {

/// Asking CUDA would start it. The last two are WSL's and Tegra's.
bool machine_has_gpu_driver() {
  return std::ranges::any_of(std::array{"/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg", "/dev/nvmap"},
                             [](const char* path) { return access(path, F_OK) == 0; });
}

std::string why_not_gpu(const Placement& placement) {
  using enum Verdict::Cause;
  const Verdict& verdict = placement.verdict;
  if (verdict.cause == kept_on_host) return "the caller keeps host data there while EIGENTILE_GPUS is auto";
  if (verdict.cause == built_without_cuda) return "this copy of eigentile was built without CUDA";
  if (verdict.cause == gpus_excluded) return "EIGENTILE_GPUS is none";
  if (verdict.cause == deterministic) return "EIGENTILE_DETERMINISTIC keeps host data there";
  if (verdict.cause == too_large)
    return "the " + size_text(placement.bytes_held) + " that it needs are not free on the GPU";
  if (started_gpus().empty() && !machine_has_gpu_driver()) return "no GPU was found";
  if (verdict.cause == no_gpu) return "no GPU is in working order";
  if (verdict.cause == gpu_not_started) return "no GPU has been started: see warm_up";
  if (verdict.cause == too_short) return "too short to hand to a GPU";
  if (verdict.receive_seconds >= verdict.cpu_seconds && verdict.receive_seconds > verdict.gpu_seconds / 2) {
    return "the GPU would need " + time_text(verdict.receive_seconds) + " to receive " +
           size_text(verdict.bytes_in);
  }
  const std::string text = "the GPU would need " + time_text(verdict.gpu_seconds) + " with its transfers";
  return verdict.start_seconds > 0 ? text + ", and " + time_text(verdict.start_seconds) + " to start" : text;
}

std::string gpus_text(const Placement& placement) {
  if (placement.gpu == nullptr) return "";
  std::string text = (placement.peers.empty() ? "GPU " : "GPUs ") + std::to_string(placement.gpu->ordinal());
  for (const Gpu* peer : placement.peers) text += ", " + std::to_string(peer->ordinal());
  return placement.out_of_core ? text + ", streaming through " + size_text(placement.room) : text;
}

}  // namespace

std::string reason_for(const Placement& placement) {
  using enum Verdict::Cause;
  const Verdict& verdict = placement.verdict;
  const std::string gpu = gpus_text(placement);
  if (placement.members > 1)
    return gpu + ": the data is there, for " + std::to_string(placement.members) + " members in lock-step";
  if (verdict.cause == data_on_gpu)
    return gpu + (placement.peers.empty() ? ": the data is there" : ": the data is on the first");
  if (verdict.cause == no_cpu_budget) return gpu + ": the CPU budget is 0";
  if (verdict.cause == task_by_task) return "CPU and " + gpu + ": each task went where it would end first";
  if (!placement.planned) return "CPU: " + why_not_gpu(placement);
  if (!placement.gpu_first) return "CPU: " + time_text(verdict.cpu_seconds) + "; " + why_not_gpu(placement);
  return gpu + ": " + time_text(verdict.gpu_seconds) + " with its transfers; the CPU would need " +
         time_text(verdict.cpu_seconds);
}

}  // namespace eigentile::runtime
