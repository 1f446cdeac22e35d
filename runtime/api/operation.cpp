#include <eigentile/error.hpp>
#include <eigentile/operation.hpp>
#include "runtime/executors/start.hpp"

namespace eigentile {

Operation::Operation(std::string name, Device data, const Execution& execution)
    : graph_(runtime::start_unknown_work(std::move(name), {data, execution, runtime::Completion::future})) {}

Operation::Operation(std::shared_ptr<runtime::Graph> graph) : graph_(std::move(graph)) {}

Operation::~Operation() { graph_->close(); }

void Operation::stage(std::string_view name) { graph_->set_stage(name); }

void Operation::add(std::unique_ptr<detail::TaskBody> body, bool critical) {
  const runtime::Placement& placement = graph_->placement();
  for (const detail::Access& access : body->accesses) {
    if (placement.planned || runtime::is_empty(access)) continue;
    const Device device = detail::layout_of(*access.block.storage).device;
    if (device.is_gpu() && device != placement.data) {
      throw InvalidArgument("a matrix on GPU " + std::to_string(device.ordinal()) +
                            " needs an Operation that was made for that device");
    }
  }
  graph_->submit(std::move(body), critical);
}

Report Operation::wait() {
  graph_->wait();
  return last_report();
}

}  // namespace eigentile
