#include "algorithms/batch/plan.hpp"

#include <cmath>
#include <eigentile/error.hpp>

#include "algorithms/batch/lockstep.hpp"
#include "kernels/arithmetic.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::algorithms::batch {
namespace {

using codelets::batch::chunk_cost;

/// On each of a GPU's two streams.
constexpr double scratch_bytes = 480 << 20;
/// The input and results of one chunk of host data on a GPU.
constexpr double travelling_bytes = 96 << 20;
/// A core's chunk is long enough to be worth a task, and short enough for the budget to change soon.
constexpr double shortest_seconds = 200e-6;
constexpr double usual_seconds = 10e-3;
constexpr double longest_seconds = 50e-3;

double bytes_per_member(const Group& group) {
  double bytes = sizeof(Status);
  for (const Array& input : group.inputs) bytes += static_cast<double>(member_bytes(input));
  for (const Array& result : group.results) bytes += static_cast<double>(member_bytes(result));
  return bytes;
}

double member_scratch(const Group& group) {
  return group.problem.in_chunk->scratch * static_cast<double>(bytes_of(group.inputs[0].type));
}

Index at_least_one(double members) { return static_cast<Index>(std::clamp(members, 1.0, 1e9)); }

bool has_chunks(const Group& group) {
  return group.problem.in_chunk && std::ranges::none_of(group.inputs, &Array::empty);
}

double gpu_seconds(const Cost& cost) {
  // Of the small problems that are compared here, the dependent steps take nearly all the time.
  return runtime::prior_gpu_seconds(cost, 20e12, 1e12);
}

/// Of the whole group, in chunks of `size` on two streams.
Cost cost_in_chunks(const Group& group, Index size) {
  Cost cost = chunk_cost(*group.problem.in_chunk, group.count);
  const double chunks = std::ceil(static_cast<double>(group.count) / static_cast<double>(size));
  cost.gpu_steps = std::max(cost.gpu_steps, chunks / 2 * chunk_cost(*group.problem.in_chunk, 1).gpu_steps);
  return cost;
}

Cost usual_cost(Shape shape) {
  if (!shape.usually_ends_with_qr) return algorithms::workload_of(shape).cost;
  // Scaling, substitution, and waiting for the rank.
  constexpr double further_steps = 80;
  shape.factorization = Factorization::qr;
  Cost cost = algorithms::workload_of(shape).cost;
  cost.gpu_steps += further_steps;
  return cost;
}

Cost cost_alone(const Group& group) {
  const Cost one = usual_cost(*group.problem.tiled);
  const auto count = static_cast<double>(group.count);
  if (!suits_lockstep(group)) return {count * one.flops, count * one.bytes, count * one.gpu_steps};
  // Of a large GPU. Kernels that take no time for one member then pass over so many entries in a step.
  constexpr Index multiprocessors = 128;
  constexpr double entries_per_step = 4e4;
  const Shape& shape = *group.problem.tiled;
  const double graphs =
      std::ceil(count / static_cast<double>(most_members_in_lockstep(shape, multiprocessors)));
  const double entries = count * static_cast<double>(shape.rows * shape.cols);
  return {count * one.flops, count * one.bytes, graphs * one.gpu_steps + entries / entries_per_step};
}

Index most_on_gpu(const Group& group) { return at_least_one(scratch_bytes / member_scratch(group)); }

/// What each member of a chunk takes of a GPU's room, with the other chunks in flight.
double room_per_member(const Group& group) {
  return (gpu_chunks_in_flight + 1) * (bytes_per_member(group) + member_scratch(group));
}

bool is_few(const Group& group, Index multiprocessors) { return group.count <= 4 * multiprocessors; }

bool gpu_prefers_chunks(const Group& group) {
  return !group.problem.tiled ||
         (member_scratch(group) <= scratch_bytes &&
          gpu_seconds(cost_in_chunks(group, most_on_gpu(group))) < gpu_seconds(cost_alone(group)));
}

/// Chunks of one size, in whole waves of blocks where that costs little of their size.
Index gpu_chunk(const Group& group, Index limit, const runtime::Placement& placement) {
  const Index multiprocessors = placement.gpu->limits().multiprocessors;
  const auto streams = static_cast<Index>(runtime::stream_count * placement.gpu_count());
  const Index size = std::min(limit, most_on_gpu(group));
  if (size >= group.count) return group.count;
  if (size >= 4 * multiprocessors || size == limit)
    return size > multiprocessors ? size - size % multiprocessors : size;
  // As many for each stream.
  return kernels::ceil_div(group.count, streams * kernels::ceil_div(group.count, streams * size));
}

}  // namespace

runtime::Workload workload_of(std::span<const Group> groups) {
  runtime::Workload total{.cost = {.gpu_steps = 0},
                          .double_precision = is_double(groups[0].inputs[0].type),
                          .independent_parts = true};
  runtime::Workload::Division& division = total.division.emplace();
  for (const Group& group : groups) {
    if (group.count == 0 || !has_chunks(group)) continue;
    const Cost in_chunks = cost_in_chunks(group, most_on_gpu(group));
    const double bytes = static_cast<double>(group.count) * bytes_per_member(group);
    const double scratch = static_cast<double>(group.count) * member_scratch(group);
    total.cost.flops += in_chunks.flops;
    total.cost.gpu_steps += (gpu_prefers_chunks(group) ? in_chunks : cost_alone(group)).gpu_steps;
    total.bytes_moved += bytes;
    // Any other member can be an operation of its own.
    if (!group.problem.tiled) division.least_bytes = std::max(division.least_bytes, room_per_member(group));
    // The first group's memory stands for all in being pinned or not.
    for (std::size_t k = 0; const Array& a : group.inputs) {
      runtime::InputLocation& input = total.inputs.at(k++);
      if (input.data == nullptr) input.data = a.data;
      input.bytes += static_cast<double>(group.count) * static_cast<double>(member_bytes(a));
    }
    total.bytes_held =
        std::max(total.bytes_held,
                 std::min(bytes, gpu_chunks_in_flight * std::max(travelling_bytes, bytes_per_member(group))) +
                     std::min(scratch, 2 * std::max(scratch_bytes, member_scratch(group))));
  }
  return total;
}

Chunking plan_chunks(const Group& group, const runtime::Workload& all, const runtime::Placement& placement,
                     std::optional<Tiling> tiling) {
  if (!has_chunks(group)) return {};
  if (tiling) {
    if (tiling->rows < 0 || tiling->cols < 0) throw InvalidArgument("a tile size cannot be negative");
    const Index size = tiling->cols == 0 ? whole : std::min(tiling->cols, whole);
    return placement.gpu_only ? Chunking{.for_gpu = size} : Chunking{.for_core = size};
  }

  const auto cores = static_cast<double>(std::max(placement.cores, 1));
  const double member_seconds = runtime::prior_cpu_seconds(chunk_cost(*group.problem.in_chunk, 1));
  const double all_seconds = runtime::prior_cpu_seconds(all.cost);
  const double most_held = placement.room / room_per_member(group);
  const bool each_fits_a_block = placement.gpu != nullptr && group.problem.tiled &&
                                 fits_one_block(*group.problem.tiled, placement.gpu_limits());
  const bool gpu_takes_chunks = placement.gpu != nullptr &&
                                (each_fits_a_block || gpu_prefers_chunks(group)) &&
                                (most_held >= 1 || !group.problem.tiled);
  if (!gpu_takes_chunks && placement.executor == runtime::ExecutorKind::stream && suits_lockstep(group))
    return {.in_lockstep =
                most_members_in_lockstep(*group.problem.tiled, placement.gpu->limits().multiprocessors)};
  if (placement.gpu_first && !gpu_takes_chunks) return {};
  // The tiled algorithm is for a member that is long, or that would leave most cores with nothing to do.
  const bool too_long =
      member_seconds > std::clamp(2 * all_seconds / cores, usual_seconds / 4, longest_seconds);
  if (!placement.gpu_first && too_long && group.problem.tiled) return {};

  Chunking chunking;
  if (!placement.gpu_only) {
    const double seconds = std::clamp(all_seconds / (8 * cores), shortest_seconds, usual_seconds);
    chunking.for_core = !placement.uses_queues() ? whole : at_least_one(seconds / member_seconds);
  }
  if (!gpu_takes_chunks) return chunking;

  const Index multiprocessors = placement.gpu->limits().multiprocessors;
  chunking.is_few = is_few(group, multiprocessors);
  if (placement.stays_on_one_gpu())
    return {.for_gpu = gpu_chunk(group, whole, placement), .is_few = chunking.is_few};
  // Data that travels goes in several chunks, so that copies overlap and every worker can take its part.
  const auto count = static_cast<double>(group.count);
  const auto gpus = static_cast<double>(placement.gpu_count());
  const double on_gpu =
      gpu_seconds(cost_in_chunks(group, most_on_gpu(group))) +
      placement.gpu->bus().seconds(runtime::Route::from_pageable, count * bytes_per_member(group));
  const double on_cores = count * member_seconds / cores;
  const double gpus_part = count / (placement.gpu_only ? gpus : gpus + on_gpu / on_cores);
  const double wanted = std::max(gpus_part / 8, std::min(gpus_part, static_cast<double>(multiprocessors)));
  const double most_sent = placement.data.is_gpu() ? count : travelling_bytes / bytes_per_member(group);
  chunking.for_gpu = gpu_chunk(group, at_least_one(std::min({wanted, most_sent, most_held})), placement);
  // A core that needs longer for one member than the GPU for its whole queue would only finish last.
  const double queue_seconds =
      gpu_chunks_in_flight * gpu_seconds(chunk_cost(*group.problem.in_chunk, chunking.for_gpu));
  if (placement.gpu_first && member_seconds > queue_seconds) chunking.for_core = 0;
  if (chunking.for_core > 0) {
    chunking.for_core = std::min(chunking.for_core, at_least_one(queue_seconds / 4 / member_seconds));
  }
  return chunking;
}

}  // namespace eigentile::algorithms::batch
