#include <eigentile/error.hpp>
#include <eigentile/operation.hpp>

#include "runtime/executors/start.hpp"
#include "runtime/graph/failure.hpp"
#include "runtime/ranks/round.hpp"

namespace eigentile {

Operation::Operation(std::string name, Device data, const Execution& execution)
    : graph_(runtime::start_unknown_work(name, {data, execution, runtime::Completion::future})),
      name_(std::move(name)),
      execution_(execution) {}

Operation::Operation(std::shared_ptr<runtime::Graph> graph) : graph_(std::move(graph)) {}

Operation::~Operation() {
  if (!round_) {
    graph_->close();
  } else {
    round_->finish(std::uncaught_exceptions() > exceptions_at_start_ ? runtime::cancellation(name_)
                                                                     : nullptr);
  }
}

void Operation::stage(std::string_view name) {
  stage_ = name;
  graph_->set_stage(name);
}

bool Operation::join_ranks(const detail::TaskBody& body) {
  // Another collective call has ended the round, and the tasks go on in a new one.
  if (round_ && (!round_->is_finished() || round_->finish())) return !round_->is_finished();
  const auto distributed = std::ranges::find_if(body.accesses, [](const detail::Access& access) {
    return runtime::directory_of(access.block) != nullptr;
  });
  if (!round_ && (has_tasks_ || distributed == body.accesses.end())) return true;

  round_ = runtime::Round::create(round_ ? round_->ranks() : runtime::directory_of(distributed->block)->ranks,
                                  name_);
  const runtime::Call call(*round_, execution_);
  try {
    std::exchange(graph_, runtime::start_unknown_work(name_, call))->close();
  } catch (...) {
    std::rethrow_exception(round_->finish(runtime::current_failure()));
  }
  if (!stage_.empty()) graph_->set_stage(stage_);
  return true;
}

void Operation::add(std::unique_ptr<detail::TaskBody> body, bool critical) {
  if (!join_ranks(*body)) return;
  has_tasks_ = true;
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
  if (!round_) {
    graph_->wait();
  } else if (const std::exception_ptr failure = round_->finish()) {
    std::rethrow_exception(failure);
  }
  return last_report();
}

}  // namespace eigentile
