#include "algorithms/graph/builder.hpp"

#include <eigentile/error.hpp>

#include "algorithms/graph/checks.hpp"
#include "runtime/executors/start.hpp"
#include "runtime/place/cost_model.hpp"
#include "runtime/ranks/round.hpp"

namespace eigentile::algorithms {

bool is_pending(const detail::Block& matrix) { return matrix.storage->is_pending(); }

void redistribute(const detail::Block& matrix, const Distribution& distribution) {
  matrix.storage->distribute(distribution);
}

GraphBuilder::GraphBuilder(const char* name, const Call& call, const Shape& shape,
                           const runtime::StreamOptions& options) try
    : GraphBuilder(name, call, workload_of(shape), options) {
  plan_ = make_plan(shape, placement(), call.execution().tiling);
} catch (const OutOfMemory& error) {
  const std::string size =
      shape.transposed ? shape_text(shape.cols, shape.rows) : shape_text(shape.rows, shape.cols);
  throw OutOfMemory(std::string(name) + " of size " + size + ": " + error.what());
}

GraphBuilder::GraphBuilder(const char* name, const Call& call, const runtime::Workload& workload,
                           const runtime::StreamOptions& options)
    : graph_(runtime::start_operation(name, call, workload, options)),
      may_read_back_(call.completion() == runtime::Completion::on_return || call.round != nullptr),
      round_(call.round),
      stream_(call.execution().stream) {
  if (!placement().gpu_first) token_.emplace();
}

GraphBuilder::~GraphBuilder() { graph_->close(); }

const runtime::Placement& GraphBuilder::placement() const { return graph_->placement(); }

void GraphBuilder::stage(std::string_view name) { graph_->set_stage(name); }

std::shared_ptr<runtime::Graph> GraphBuilder::finish() {
  graph_->close();
  token_.reset();
  return graph_;
}

void GraphBuilder::wait(bool is_reported) { finish()->wait(is_reported); }

void GraphBuilder::fuse(const std::type_info& name, const std::function<void()>& submit_chain) {
  if (plan_.fused_seconds > 0) fused_name_ = &name;
  submit_chain();
  submit_fused();
  fused_name_ = nullptr;
}

void GraphBuilder::submit_body(std::unique_ptr<detail::TaskBody> body, bool critical) {
  const auto seconds = [&](const detail::TaskBody& task) {
    const runtime::GpuSpeed speed = placement().gpu->speed();
    return runtime::prior_gpu_seconds(task.cost(), speed.single_flops, speed.bytes_per_second);
  };
  if (fused_name_ == nullptr || seconds(*body) > plan_.fused_seconds / 4) {
    submit_fused();
    return graph_->submit(std::move(body), critical || fused_name_ != nullptr);
  }
  if (!fused_) fused_ = std::make_unique<FusedTask>(*fused_name_);
  fused_->append(std::move(body));
  if (seconds(*fused_) >= plan_.fused_seconds) submit_fused();
}

void GraphBuilder::submit_fused() {
  if (fused_) graph_->submit(std::move(fused_), true);
}

void GraphBuilder::wait_for_fewer_tasks_than(Index count) { graph_->wait_for_fewer_tasks_than(count); }

detail::Buffer GraphBuilder::elements_so_far(const detail::Block& matrix) {
  graph_->executor().replicate(*graph_, matrix);
  wait_for_fewer_tasks_than(1);
  if (graph_->has_failed()) return nullptr;
  runtime::Traffic traffic;
  return round_ != nullptr ? matrix.storage->fetch(runtime::Area::of(matrix), traffic)
                           : detail::fetch(*matrix.storage);
}

void GraphBuilder::keep(const detail::Block& matrix) {
  if (placement().in_windows() && !placement().out_of_core) graph_->keep(matrix);
}

void GraphBuilder::fetch(const detail::Block& result) { graph_->fetch_result(result); }

detail::Layout GraphBuilder::with_plans_tiles(detail::Layout layout) const {
  layout.tiling.rows = std::min(layout.tiling.rows == 0 ? whole : layout.tiling.rows, plan_.tile_rows);
  return layout;
}

detail::Block GraphBuilder::make_workspace(const detail::Layout& layout,
                                           std::optional<Distribution> distribution) const {
  detail::Block matrix = graph_->executor().make_workspace(with_plans_tiles(layout));
  redistribute(matrix, distribution.value_or(plan_.distribution));
  return matrix;
}

detail::Block GraphBuilder::result(const Array& array, Tiling tiling,
                                   std::optional<Distribution> distribution) const {
  const detail::Layout layout{array.rows, array.cols, bytes_of(array.type), tiling, array.device};
  if (round_ != nullptr) {
    detail::Block matrix = make_workspace(layout, distribution);
    round_->name(matrix);
    return matrix;
  }
  detail::Block matrix = runtime::make_matrix(with_plans_tiles(layout), {array.owner, array.data},
                                              array.cols > 1 ? array.col_stride : array.rows, false);
  redistribute(matrix, distribution.value_or(plan_.distribution));
  graph_->produces(matrix);
  return matrix;
}

}  // namespace eigentile::algorithms
