#include "algorithms/calls/member.hpp"

#include "algorithms/calls/arrays.hpp"
#include "runtime/graph/graph.hpp"

namespace eigentile::algorithms {
namespace {

using Locations = std::array<runtime::InputLocation, 2>;

runtime::Workload workload_as_one_task(const codelets::batch::Work& work, const Locations& locations,
                                       std::span<const Array> inputs, std::span<const Array> results) {
  double bytes = locations[0].bytes + locations[1].bytes;
  for (const Array& result : results) bytes += static_cast<double>(member_bytes(result));
  return {.cost = chunk_cost(work, 1),
          .double_precision = is_double(inputs[0].type),
          .bytes_moved = bytes,
          .bytes_held = bytes + work.scratch * static_cast<double>(bytes_of(inputs[0].type)),
          .inputs = locations};
}

/// A failure fails the operation.
std::vector<detail::Block> solve_as_one_task(const Solver& solver, GraphBuilder& graph,
                                             std::span<const Array> inputs, std::span<const Array> results) {
  batch::Chunk chunk;
  chunk.is_few = true;
  chunk.results.reserve(results.size());
  for (const Array& result : results) chunk.results.push_back(graph.result(result));
  if (inputs[0].empty()) return std::move(chunk.results);

  for (const Array& input : inputs) {
    with_scalar(input.type, [&]<class T>() {
      const Source<T> source = open<T>(graph, input);
      chunk.inputs.push_back(source.stored.untyped());
      chunk.layouts.push_back({.rows = input.rows, .cols = input.cols, .whole_tile = source.orientation});
    });
  }
  graph.stage("one task");
  solver.solve_chunk(graph, chunk);
  return std::move(chunk.results);
}

}  // namespace

StartedMember::StartedMember(const Solver& solver, const Problem& problem, const Call& call,
                             std::span<const Array> inputs, std::span<const Array> results, Status* status,
                             std::optional<detail::Lockstep> lockstep) {
  Locations locations{};
  std::ranges::transform(inputs, locations.begin(), location_of);
  std::optional<Shape> shape = problem.tiled;
  if (shape) shape->inputs = locations;
  if (lockstep) shape->members = lockstep->members();
  const runtime::StreamOptions options{.status = status, .lockstep = std::move(lockstep)};
  GraphBuilder graph =
      shape ? GraphBuilder(solver.name, call, *shape, options)
            : GraphBuilder(solver.name, call,
                           workload_as_one_task(*problem.in_chunk, locations, inputs, results), options);

  const bool suits_one_task = (graph.plan().one_task || (problem.prefers_chunk && !call.execution().tiling &&
                                                         call.round == nullptr)) &&
                              std::ranges::all_of(results, is_packed);
  if (!shape || (problem.in_chunk && suits_one_task && std::ranges::none_of(inputs, &Array::empty))) {
    results_ = solve_as_one_task(solver, graph, inputs, results);
  } else {
    Arguments arguments(graph, inputs, results);
    solver.solve_tiled(graph, arguments);
    results_ = arguments.take_results();
  }
  graph_ = graph.finish();
}

StartedMember::~StartedMember() {
  if (graph_) graph_->cancel();
}

void StartedMember::wait() {
  const std::shared_ptr<runtime::Graph> graph = std::move(graph_);
  graph->wait();
  if (graph->placement().gpu == nullptr || graph->placement().stays_on_one_gpu()) return;
  for (const detail::Block& result : results_) graph->fetch_result(result);
}

Status StartedMember::wait_for_status() {
  try {
    wait();
    return Status::ok;
  } catch (const NonFiniteInput&) {
    return Status::non_finite;
  } catch (const NotPositiveDefinite&) {
    return Status::not_positive_definite;
  } catch (const SingularMatrix&) {
    return Status::singular;
  } catch (const NumericalError&) {
    return Status::no_convergence;
  }
}

std::vector<detail::Block> StartedMember::release() {
  graph_.reset();
  return std::move(results_);
}

}  // namespace eigentile::algorithms
