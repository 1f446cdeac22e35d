// One operation of a solver while its graph is being submitted.
#pragma once

#include <eigentile/detail/array.hpp>
#include <memory>
#include <optional>

#include "algorithms/graph/fused_task.hpp"
#include "algorithms/graph/plan.hpp"
#include "kernels/band/tridiagonalize.hpp"
#include "runtime/cores/scheduler.hpp"
#include "runtime/executors/stream/stream_executor.hpp"

namespace eigentile::algorithms {

using detail::Array;
using runtime::Call;
using runtime::Distribution;

template <class T>
Shape shape_of(Factorization factorization, Index rows, Index cols, Index vector_entries) {
  Shape shape{factorization, rows, cols, vector_entries, sizeof(T), is_complex<T>};
  if constexpr (built_with_cuda) shape.largest_order_on_chip = kernels::largest_order_on_chip<T>;
  return shape;
}

/// Whether an operation that writes the matrix has tasks in flight.
bool is_pending(const detail::Block& matrix);

/// Changes the owners of a matrix for the tasks that follow.
void redistribute(const detail::Block& matrix, const Distribution& distribution);

/// Workspace is reserved here, as the graph is submitted, unless the GPUs hold windows. Of several GPUs or
/// ranks, the owner of the largest block that a task writes runs it. By default a matrix has the plan's
/// distribution.
class GraphBuilder {
 public:
  GraphBuilder(const char* name, const Call& call, const Shape& shape,
               const runtime::StreamOptions& options = {});
  /// For an algorithm that plans for itself, from `placement()`. Its `plan()` never cuts a matrix.
  GraphBuilder(const char* name, const Call& call, const runtime::Workload& workload,
               const runtime::StreamOptions& options = {});
  GraphBuilder(const GraphBuilder&) = delete;
  GraphBuilder& operator=(const GraphBuilder&) = delete;
  ~GraphBuilder();

  const runtime::Placement& placement() const;
  const Plan& plan() const { return plan_; }
  Device data() const { return placement().data; }
  /// Counts the tasks that follow under `name` in the report.
  void stage(std::string_view name);
  void wait_for_fewer_tasks_than(Index count);
  /// On GPUs that have room for all, holds a matrix's windows until the operation ends. Otherwise timing
  /// would decide how many later ones reuse their blocks, and the pools would creep up over thousands of
  /// calls.
  void keep(const detail::Block& matrix);
  /// Fetches a result while the graph goes on. The tasks that write it have ended.
  void fetch(const detail::Block& result);

  /// Whether the call waits for its results anyway, so that the rest of the graph may depend on some.
  bool may_read_back() const { return may_read_back_; }
  /// Waits for all tasks so far, and gives the entries of a column of workspace. None if the operation has
  /// failed.
  template <class T>
  std::vector<T> read_back(const TiledMatrix<T>& column) {
    const detail::Buffer elements = elements_so_far(column.untyped());
    if (!elements) return {};
    std::vector<T> entries(column.rows());
    detail::copy_bytes(entries.data(), Device::host(), elements.get(), column.device(),
                       entries.size() * sizeof(T), stream_);
    return entries;
  }

  template <class T>
  TiledMatrix<T> workspace(Index rows, Index cols, Tiling tiling = {},
                           std::optional<Distribution> distribution = {}) const {
    return TiledMatrix<T>(make_workspace({rows, cols, sizeof(T), tiling, {}}, distribution));
  }

  /// Tiles over a column-major array on the data's device, which the operation is to fill. On several ranks
  /// it is a new distributed matrix of that size.
  detail::Block result(const Array& array, Tiling tiling = {},
                       std::optional<Distribution> distribution = {}) const;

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

  /// Ends the graph. Unless the call gives futures, it must be waited for or cancelled.
  std::shared_ptr<runtime::Graph> finish();
  /// Ends the graph, waits for it, and throws its failure.
  void wait(bool is_reported = true);

 private:
  void submit_fused();
  /// Null if the operation has failed.
  detail::Buffer elements_so_far(const detail::Block& matrix);
  detail::Layout with_plans_tiles(detail::Layout layout) const;
  detail::Block make_workspace(const detail::Layout& layout, std::optional<Distribution> distribution) const;

  const std::shared_ptr<runtime::Graph> graph_;
  const bool may_read_back_;
  runtime::Round* const round_;
  const Stream stream_;
  Plan plan_;
  /// Null unless tasks are being fused.
  const std::type_info* fused_name_ = nullptr;
  std::unique_ptr<FusedTask> fused_;
  /// Submitting is work too, and counts against the budget.
  std::optional<runtime::Token> token_;
};

}  // namespace eigentile::algorithms
