#include "runtime/executors/start.hpp"

#include <eigentile/error.hpp>

#include "runtime/cores/ledger/membership.hpp"
#include "runtime/cores/scheduler.hpp"
#include "runtime/executors/inline_executor.hpp"
#include "runtime/executors/ranks/ranks_executor.hpp"
#include "runtime/executors/starpu_executor.hpp"
#include "runtime/gpu/pci_address.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::runtime {
namespace {

bool has_workers() { return starpu_is_usable() && !Token::held_by_this_thread(); }

/// Starts what the tasks will need, so that they cannot fail to, and the report counts it as start-up.
void prepare(Placement& placement) {
  if (placement.uses_queues()) cost_model();
  const bool is_scheduled = placement.executor == ExecutorKind::starpu;
  try {
    if (is_scheduled) start_starpu(placement);
  } catch (const ResourceError&) {
    // A user's tasks may write what scheduled ones are still to read, and only StarPU orders those.
    if (!placement.planned) throw;
    placement.executor = choose_executor(placement, {.has_workers = false});
  }
  if (placement.gpu != nullptr && (is_scheduled || placement.seconds >= placement.policy.inline_gpu_seconds))
    ledger::membership().use_gpu(placement.gpu->ordinal(), gpu_pci_address);
}

std::shared_ptr<Graph> start(std::string name, const Call& call, Placement placement,
                             const StreamOptions& options) {
  prepare(placement);
  std::unique_ptr<Executor> executor;
  switch (placement.executor) {
    case ExecutorKind::calling_thread: executor = make_inline_executor(call, placement); break;
    case ExecutorKind::stream: executor = make_stream_executor(call, placement, options); break;
    case ExecutorKind::starpu: executor = make_starpu_executor(call, placement); break;
  }
  return std::make_shared<Graph>(std::move(name), placement, call.execution(), std::move(executor));
}

std::shared_ptr<Graph> start_this_ranks_part(std::string name, const Call& call, const Workload* workload) {
  if (!starpu_is_usable()) throw ResourceError("a forked child cannot work on a distributed matrix");
  Placement placement = place_on_rank(call, workload, call.round->ranks()->size());
  cost_model();
  start_starpu(placement);
  if (placement.gpu != nullptr) ledger::membership().use_gpu(placement.gpu->ordinal(), gpu_pci_address);
  return start_on_ranks(std::move(name), call, std::move(placement),
                        [&](const Placement& agreed) { return make_starpu_executor(call, agreed); });
}

}  // namespace

std::shared_ptr<Graph> start_operation(std::string name, const Call& call, const Workload& workload,
                                       const StreamOptions& options) {
  if (call.round != nullptr) return start_this_ranks_part(std::move(name), call, &workload);
  return start(std::move(name), call, place_operation(call, workload, has_workers()), options);
}

std::shared_ptr<Graph> start_unknown_work(std::string name, const Call& call) {
  if (call.round != nullptr) return start_this_ranks_part(std::move(name), call, nullptr);
  return start(std::move(name), call, place_unknown_work(call, has_workers()), {});
}

}  // namespace eigentile::runtime
