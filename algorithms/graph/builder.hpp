// One call of a solver while its graph is being submitted.
#pragma once

#include <eigentile/operation.hpp>
#include <memory>
#include <optional>

#include "algorithms/graph/fused_task.hpp"
#include "algorithms/graph/plan.hpp"
#include "kernels/band/tridiagonalize.hpp"
#include "runtime/cores/scheduler.hpp"

namespace eigentile::algorithms {

template <class T>
Shape shape_of(Solver solver, Index rows, Index cols, Index vector_entries,
               const runtime::InputLocation& a = {}, const runtime::InputLocation& b = {}) {
  Shape shape{solver, rows, cols, vector_entries, sizeof(T), is_complex<T>, nullptr, {a, b}};
  if constexpr (built_with_cuda) shape.largest_order_on_chip = kernels::largest_order_on_chip<T>;
  return shape;
}

/// Whether an operation that writes the region has tasks in flight.
bool is_pending(const detail::Block& block);
/// Cancels those operations, and waits for their running tasks.
void cancel_writers(const detail::Block& block);

/// Of several GPUs, the owner of the largest block that a task writes runs it. This replaces the plan's
/// distribution for a matrix.
void distribute(const detail::Block& matrix, const runtime::Distribution& distribution);

/// Memory is reserved here, as the graph is submitted, unless the GPUs hold windows. It goes back when its
/// last task has ended.
class GraphBuilder : private Operation {
 public:
  using Operation::stage;
  using Operation::wait;

  GraphBuilder(const char* name, Device data, const Shape& shape, const Execution& execution);
  /// For an algorithm that plans for itself, from `placement()`. Its `plan()` never cuts a matrix.
  GraphBuilder(const char* name, Device data, const runtime::Workload& workload, const Execution& execution);

  const runtime::Placement& placement() const;
  const Plan& plan() const { return plan_; }
  Device data() const { return data_; }
  void wait_for_fewer_tasks_than(Index count);
  /// On GPUs that have room for all, holds a matrix's windows until the operation ends. Otherwise timing
  /// would decide how many later ones reuse their blocks, and the pools would creep up over thousands of
  /// calls.
  void keep(const detail::Block& matrix);
  /// Fetches a result while the graph goes on. The tasks that write it have ended.
  void fetch(const detail::Block& result);

  template <class T>
  TiledMatrix<T> workspace(Index rows, Index cols, Tiling tiling = {}) const {
    return TiledMatrix<T>(make_workspace({rows, cols, sizeof(T), tiling, site_}));
  }

  template <class T>
  TiledMatrix<T> result(Index rows, Index cols, Tiling tiling = {}) const {
    return TiledMatrix<T>(make_result({rows, cols, sizeof(T), tiling, data_}));
  }

  /// The tiling of matrices that are updated a slab of columns at a time.
  Tiling slabs() const { return {plan_.domain, plan_.slab}; }

  void submit_body(std::unique_ptr<detail::TaskBody> body, bool critical);
  template <class Codelet>
  void submit_as(bool critical, const auto&... arguments) {
    submit_body(std::make_unique<detail::CodeletTask<Codelet>>(arguments...), critical);
  }
  template <class Codelet>
  void submit(const auto&... arguments) {
    submit_as<Codelet>(false, arguments...);
  }
  template <class Codelet>
  void submit_critical(const auto&... arguments) {
    submit_as<Codelet>(true, arguments...);
  }

  /// For a chain of tasks that could not overlap anyway. Where the plan says so, the short ones that
  /// `submit_chain` submits become longer ones, which go by `name`.
  void fuse(const std::type_info& name, const std::function<void()>& submit_chain);

 private:
  explicit GraphBuilder(const std::shared_ptr<runtime::Graph>& graph);
  void submit_fused();
  detail::Layout with_plans_tiles(detail::Layout layout) const;
  detail::Block make_workspace(const detail::Layout& layout) const;
  detail::Block make_result(const detail::Layout& layout) const;

  runtime::Graph& graph_;
  const Device data_;
  const Device site_;
  Plan plan_;
  /// Null unless tasks are being fused.
  const std::type_info* fused_name_ = nullptr;
  std::unique_ptr<FusedTask> fused_;
  /// Submitting is work too, and counts against the budget.
  std::optional<runtime::Token> token_;
};

}  // namespace eigentile::algorithms
