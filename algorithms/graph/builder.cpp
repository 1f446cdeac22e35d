#include "algorithms/graph/builder.hpp"

#include <eigentile/error.hpp>

#include "algorithms/graph/checks.hpp"
#include "runtime/data/storage.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::algorithms {
namespace {

/// Columns that are a multiple of 2 KiB apart put a whole row into two sets of a CPU's cache.
detail::Block make_padded(const detail::Layout& layout) {
  const auto size = static_cast<Index>(layout.element_size);
  const Index ld = layout.rows + (layout.rows > 0 && layout.rows * size % 2048 == 0 ? 64 / size : 0);
  detail::Buffer elements = detail::allocate(layout.device, ld, layout.cols, layout.element_size);
  return {std::make_shared<runtime::Storage>(layout, std::move(elements), ld, false), 0, 0, layout.rows,
          layout.cols};
}

}  // namespace

bool is_pending(const detail::Block& block) {
  return std::ranges::any_of(block.storage->writers(), [](const auto& writer) { return !writer->idle(); });
}

void cancel_writers(const detail::Block& block) {
  for (const auto& writer : block.storage->writers()) writer->cancel();
}

void distribute(const detail::Block& matrix, const runtime::Distribution& distribution) {
  matrix.storage->distribute(distribution);
}

GraphBuilder::GraphBuilder(const char* name, Device data, const Shape& shape, const Execution& execution) try
    : GraphBuilder(name, data, workload_of(shape), execution) {
  plan_ = make_plan(shape, placement(), execution.tiling);
} catch (const OutOfMemory& error) {
  const std::string size =
      shape.transposed ? shape_text(shape.cols, shape.rows) : shape_text(shape.rows, shape.cols);
  throw OutOfMemory(std::string(name) + " of size " + size + ": " + error.what());
}

GraphBuilder::GraphBuilder(const char* name, Device data, const runtime::Workload& workload,
                           const Execution& execution)
    : GraphBuilder(std::make_shared<runtime::Graph>(name, runtime::place_operation(data, workload, execution),
                                                    execution)) {}

GraphBuilder::GraphBuilder(const std::shared_ptr<runtime::Graph>& graph)
    : Operation(graph), graph_(*graph), data_(graph->placement().data), site_(graph->placement().site()) {
  if (!site_.is_gpu()) token_.emplace();
}

const runtime::Placement& GraphBuilder::placement() const { return graph_.placement(); }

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
    return graph_.submit(std::move(body), critical || fused_name_ != nullptr);
  }
  if (!fused_) fused_ = std::make_unique<FusedTask>(*fused_name_);
  fused_->append(std::move(body));
  if (seconds(*fused_) >= plan_.fused_seconds) submit_fused();
}

void GraphBuilder::submit_fused() {
  if (fused_) graph_.submit(std::move(fused_), true);
}

void GraphBuilder::wait_for_fewer_tasks_than(Index count) { graph_.wait_for_fewer_tasks_than(count); }

void GraphBuilder::keep(const detail::Block& matrix) {
  if (placement().in_windows() && !placement().out_of_core) graph_.keep(matrix);
}

void GraphBuilder::fetch(const detail::Block& result) {
  if (result.rows == 0 || result.cols == 0) return;
  runtime::Traffic traffic;
  result.storage->fetch(runtime::Area::of(result), traffic);
  if (traffic.bytes > 0) graph_.count_fetch(traffic);
}

detail::Layout GraphBuilder::with_plans_tiles(detail::Layout layout) const {
  layout.tiling.rows = std::min(layout.tiling.rows == 0 ? whole : layout.tiling.rows, plan_.tile_rows);
  return layout;
}

detail::Block GraphBuilder::make_workspace(const detail::Layout& layout) const {
  if (!site_.is_gpu()) return make_padded(with_plans_tiles(layout));
  try {
    if (!placement().in_windows()) return detail::make_storage(with_plans_tiles(layout));
  } catch (const OutOfMemory&) {
    // The GPU has filled up since the placement. The first task that needs the matrix finds room on either
    // side.
    if (!placement().can_fall_back_to_cpus()) throw;
  }
  detail::Block matrix = runtime::make_roaming_storage(with_plans_tiles(layout));
  distribute(matrix, plan_.distribution);
  return matrix;
}

detail::Block GraphBuilder::make_result(const detail::Layout& layout) const {
  detail::Block matrix = detail::make_storage(with_plans_tiles(layout));
  distribute(matrix, plan_.distribution);
  graph_.produces(matrix);
  return matrix;
}

}  // namespace eigentile::algorithms
