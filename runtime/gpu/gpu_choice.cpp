#include "runtime/gpu/gpu_choice.hpp"

#include <algorithm>
#include <eigentile/error.hpp>

#include "runtime/cores/ledger/membership.hpp"
#include "runtime/gpu/pci_address.hpp"
#include "runtime/os/text.hpp"

namespace eigentile::runtime {
namespace {

bool allows(const GpuSetting& setting, int ordinal) {
  if (setting.kind == GpuSetting::Kind::list) return std::ranges::count(setting.ordinals, ordinal) > 0;
  return setting.kind != GpuSetting::Kind::none;
}

std::optional<std::size_t> local_rank() {
  // The innermost launcher first: the ranks of an mpirun in a batch script all inherit its SLURM_LOCALID of
  // 0.
  for (const char* name : {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                           "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}) {
    const auto text = environment_variable(name);
    if (const auto rank = text ? parse_number<std::size_t>(*text) : std::nullopt) return rank;
  }
  return std::nullopt;
}

}  // namespace

GpuSurvey allowed_gpus(const GpuSetting& setting) {
  if (setting.kind == GpuSetting::Kind::none) return {.why_none = "EIGENTILE_GPUS is none"};
  GpuSurvey survey = survey_gpus();
  const auto count = std::ssize(survey.gpus);
  for (const int ordinal : setting.ordinals) {
    if (ordinal < count) continue;
    throw InvalidArgument("EIGENTILE_GPUS lists GPU " + std::to_string(ordinal) + ", but " +
                          (count == 0 ? survey.why_none : "the GPUs are 0 to " + std::to_string(count - 1)));
  }
  std::erase_if(survey.gpus, [&](const GpuInfo& gpu) { return !allows(setting, gpu.ordinal); });
  for (const auto& [ordinal, why] : survey.unusable) {
    const bool was_allowed =
        std::erase_if(survey.gpus, [&](const GpuInfo& gpu) { return gpu.ordinal == ordinal; }) > 0;
    if (was_allowed && survey.gpus.empty()) survey.why_none = why;
  }
  return survey;
}

Gpu& gpu_for_device_data(const GpuSetting& setting, int ordinal) {
  if (!allows(setting, ordinal)) {
    throw InvalidArgument("the data is on GPU " + std::to_string(ordinal) +
                          ", which EIGENTILE_GPUS excludes");
  }
  return start_gpu(ordinal);
}

Gpu* warm_gpu(const GpuSetting& setting) {
  Gpu* chosen = nullptr;
  for (Gpu* gpu : started_gpus()) {
    if (!allows(setting, gpu->ordinal())) continue;
    if (!setting.names_gpus()) return gpu;
    if (chosen == nullptr || gpu->backlog_seconds() < chosen->backlog_seconds()) chosen = gpu;
  }
  return chosen;
}

Gpu* gpu_for_host_data(const GpuSetting& setting) {
  if (Gpu* warm = warm_gpu(setting)) return warm;
  const std::vector<GpuInfo> gpus = allowed_gpus(setting).gpus;
  if (gpus.empty()) return nullptr;
  std::vector<int> ordinals(gpus.size());
  std::ranges::transform(gpus, ordinals.begin(), &GpuInfo::ordinal);
  if (const auto own = gpu_of_host_program(); own && std::ranges::count(ordinals, *own) > 0)
    return &start_gpu(*own);
  if (const auto rank = local_rank()) return &start_gpu(ordinals[*rank % ordinals.size()]);
  return &start_gpu(ordinals.size() == 1 ? ordinals.front()
                                         : ledger::membership().choose_gpu(ordinals, gpu_pci_address));
}

}  // namespace eigentile::runtime
