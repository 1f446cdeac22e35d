#include "runtime/executors/inline_executor.hpp"

#include <future>
#include <optional>

#include "runtime/cores/inside_task.hpp"
#include "runtime/executors/execute.hpp"
#include "runtime/executors/shared_executor.hpp"
#include "runtime/executors/task_placement.hpp"

namespace eigentile::runtime {
namespace {

class InlineExecutor final : public SharedExecutor {
 public:
  using SharedExecutor::SharedExecutor;

  bool has_room(bool for_first_task) override {
    // A task that calls the library may itself be what holds up the backlog.
    return !placement_.uses_queues() || is_inside_a_task() || SharedExecutor::has_room(for_first_task);
  }

  void submit(std::unique_ptr<Task> task) noexcept override {
    place_task(*task);
    std::optional<Token> token;
    if (task->gpu == nullptr) token.emplace();
    execute(std::move(task));
  }

  /// Waking through the GPU's watcher would add a good part to so short a call.
  bool is_polled() const override { return placement_.is_all_on_one_gpu(); }
  double poll() noexcept override { return placement_.gpu->look(); }
};

}  // namespace

std::unique_ptr<Executor> make_inline_executor(const Call& call, const Placement& placement) {
  if (call.gpu() != nullptr && !call.gpu()->is_idle(call.stream().handle)) {
    const auto reached = std::make_shared<std::promise<void>>();
    const std::future<void> has_been_reached = reached->get_future();
    call.gpu()->when_reached(call.stream().handle, [reached] { reached->set_value(); });
    const TokenLoan loan;
    has_been_reached.wait();
  }
  return std::make_unique<InlineExecutor>(placement);
}

}  // namespace eigentile::runtime
