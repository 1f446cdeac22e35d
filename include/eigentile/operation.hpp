// Task graphs of your own, on the library's scheduler and within its budget.
#pragma once

#include <concepts>
#include <eigentile/detail/task_body.hpp>
#include <eigentile/execution.hpp>
#include <exception>
#include <memory>
#include <string>
#include <string_view>

namespace eigentile {

namespace runtime {
class Graph;
class Round;
}  // namespace runtime

/// A codelet is a type with two static functions:
///
///     Cost cost(Parameters...);
///     void run(const auto& context, Parameters...);
///
/// Parameters of type In, InOut and Out take a Region, and order the task after earlier ones that touch the
/// same tiles. All others are copied. `run` must accept a CpuContext; if it accepts a CudaContext too, by
/// an overload or as a template, the task may run on a GPU.
template <class Codelet, class... Arguments>
concept Submittable = std::constructible_from<detail::CodeletTask<Codelet>, const Arguments&...>;

/// One task graph, built by one thread. Its tasks start as soon as their inputs are ready, and go on
/// after the Operation is destroyed. When one fails, the later ones are skipped. While tens of thousands
/// of tasks are in flight, submitting waits for some of them to end.
///
/// On distributed matrices, every rank submits the same tasks, and both `wait` and the destructor wait for
/// all.
class Operation {
 public:
  /// If `data` is a GPU, every task runs there. Otherwise the scheduler places each, on the CPUs or on one
  /// GPU.
  explicit Operation(std::string name, Device data = {}, const Execution& execution = {});
  /// For the library's own algorithms.
  explicit Operation(std::shared_ptr<runtime::Graph> graph);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation();

  /// Counts the tasks that follow under `name` in the report.
  void stage(std::string_view name);

  template <class Codelet, class... Arguments>
    requires Submittable<Codelet, Arguments...>
  void submit(const Arguments&... arguments) {
    add(std::make_unique<detail::CodeletTask<Codelet>>(arguments...), false);
  }

  /// For a task on the critical path: it overtakes others, and on a GPU runs beside them.
  template <class Codelet, class... Arguments>
    requires Submittable<Codelet, Arguments...>
  void submit_critical(const Arguments&... arguments) {
    add(std::make_unique<detail::CodeletTask<Codelet>>(arguments...), true);
  }

  /// Ends the graph, waits for it, and throws the first failure.
  Report wait();

 private:
  void add(std::unique_ptr<detail::TaskBody> body, bool critical);

  /// False if the task is to be skipped.
  bool join_ranks(const detail::TaskBody& body);

  std::shared_ptr<runtime::Graph> graph_;
  // For tasks on distributed matrices.
  std::string name_;
  std::string stage_;
  Execution execution_;
  std::shared_ptr<runtime::Round> round_;
  bool has_tasks_ = false;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace eigentile
