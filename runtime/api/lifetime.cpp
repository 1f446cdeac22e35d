// Starting and stopping on request. Neither is ever needed.
#include <eigentile/error.hpp>
#include <eigentile/memory.hpp>
#include <eigentile/settings.hpp>

#include "runtime/cores/backlog.hpp"
#include "runtime/cores/inside_task.hpp"
#include "runtime/cores/ledger/membership.hpp"
#include "runtime/executors/starpu_executor.hpp"
#include "runtime/gpu/gpu_choice.hpp"
#include "runtime/place/cost_model.hpp"
#include "runtime/place/placement.hpp"

namespace eigentile {

void warm_up() {
  const runtime::GpuSetting gpus = runtime::current_settings().gpus;
  runtime::Placement placement{
      .data = Device::host(), .gpu = runtime::gpu_for_host_data(gpus), .budget = cpu_budget()};
  if (gpus.names_gpus()) {
    for (const GpuInfo& gpu : runtime::allowed_gpus(gpus).gpus)
      placement.peers.push_back(&runtime::start_gpu(gpu.ordinal));
  }
  runtime::cost_model();
  if (runtime::starpu_is_usable()) runtime::start_starpu(placement);
}

void shutdown() {
  if (runtime::is_inside_a_task()) throw InvalidArgument("shutdown cannot be called from a task");
  runtime::finish_tasks();
  runtime::stop_starpu();
  runtime::ledger::membership().rest();
  release_cached_memory();
}

}  // namespace eigentile
