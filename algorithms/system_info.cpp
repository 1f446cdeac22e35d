// Here, as this is the lowest layer that sees both the runtime and the kernels.
#include <eigentile/settings.hpp>

#include "kernels/blas_version.hpp"
#include "runtime/cores/budget.hpp"
#include "runtime/gpu/gpu_choice.hpp"

eigentile::SystemInfo eigentile::system_info() {
  const runtime::Settings settings = runtime::current_settings();
  runtime::refresh_cpu_allocation();
  const runtime::CpuAllocation& allocation = runtime::cpu_allocation();
  const runtime::Budget budget = runtime::resolve_budget(settings.budget, allocation);
  const runtime::GpuSurvey survey = runtime::allowed_gpus(settings.gpus);
  return {allocation.cpus,
          allocation.reason,
          budget.cores,
          budget.reason,
          survey.gpus,
          survey.why_none,
          kernels::blas_version(),
          runtime::cache_directory()};
}
