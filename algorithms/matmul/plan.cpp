#include "algorithms/matmul/plan.hpp"

#include <cmath>
#include <eigentile/error.hpp>

#include "kernels/arithmetic.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::algorithms {
namespace {

using kernels::ceil_div;

constexpr double mebibyte = 1 << 20;

/// A factor is copied only if it is this small, each entry is used this often, and the members are too narrow
/// for GEMM's full rate.
constexpr double most_packed_bytes = 16 * mebibyte;
constexpr double least_packed_reuse = 32;
constexpr Index full_rate_side = 128;
/// The most memory that is sent for each entry that is read.
constexpr double most_sent_per_entry = 2;

/// On one core. The longest lets the budget change soon; the shortest is worth its scheduling.
constexpr double longest_task_seconds = 25e-3;
constexpr double shortest_task_seconds = 100e-6;
/// The first write to fresh memory is several times slower than a cost says.
constexpr double most_task_bytes = 32 * mebibyte;
constexpr double tasks_per_core = 4;
/// Tiles keep to multiples of BLAS's register blocks, and no side of this length is cut.
constexpr Index side_multiple = 16;
constexpr Index smallest_side = 64;

/// Host data on a GPU alone: enough tasks that all copies but the first and last can overlap.
constexpr double gpu_task_bytes = 16 * mebibyte;
constexpr double most_gpu_tasks = 64;
constexpr double transfer_bytes = 4 * mebibyte;
constexpr double tasks_per_gpu = 4;
constexpr double tasks_held = 4;
constexpr double least_gpu_bytes = 1 * mebibyte;

/// The inner loop is shared out if it is this many times as long as a member is wide, and the result is
/// small.
constexpr Index long_inner_ratio = 16;
constexpr Index most_long_inner_members = 16;
constexpr double most_long_inner_result_bytes = 1 * mebibyte;
constexpr double most_partial_sums = 64;
constexpr double most_partial_sum_bytes = 16 * mebibyte;

Index matrix_width(const Contraction& loops) {
  const Loop* columns = loops.matrix_columns();
  return columns != nullptr ? columns->extent : 1;
}

bool is_one_product(const Contraction& loops) { return matrix_width(loops) == loops.column_count(); }

double result_bytes(const Contraction& loops, ElementType type) {
  return loops.result_entries() * static_cast<double>(type.size);
}

bool has_long_inner(const Contraction& loops, ElementType type) {
  const Index width = matrix_width(loops);
  return loops.result_entries() > 0 &&
         loops.inner.extent / long_inner_ratio >= std::max(loops.rows.extent, width) &&
         loops.column_count() / width <= most_long_inner_members &&
         result_bytes(loops, type) <= most_long_inner_result_bytes;
}

/// How many tasks the work needs at least, for a core to end each in time.
double tasks_needed(const Cost& cost) {
  return std::max(runtime::prior_cpu_seconds(cost) / longest_task_seconds, cost.bytes / most_task_bytes);
}

/// How many tasks the work can fill.
double tasks_possible(const Cost& cost) { return runtime::prior_cpu_seconds(cost) / shortest_task_seconds; }

double tasks_on_gpus(const Cost& cost, const runtime::Placement& placement) {
  const auto gpus = static_cast<double>(placement.gpu_count());
  const double for_copies = std::min(cost.bytes / gpu_task_bytes, most_gpu_tasks);
  return gpus > 1 ? std::max(for_copies, tasks_per_gpu * gpus) : for_copies;
}

/// The plan is for GPUs alone.
bool is_for_gpus(const runtime::Placement& placement) { return placement.gpu_only || placement.in_windows(); }

/// A GPU holds a few tasks' operands at once.
double tasks_to_fit(const Cost& cost, const runtime::Placement& placement) {
  return placement.out_of_core ? cost.bytes * tasks_held / std::max(placement.room, least_gpu_bytes / 2) : 0;
}

Index partial_sums_for(const Contraction& loops, ElementType type, Index depth) {
  const double most = std::min(most_partial_sums, most_partial_sum_bytes / result_bytes(loops, type));
  return std::min(ceil_div(loops.inner.extent, depth), static_cast<Index>(most));
}

/// The cores have no say here, so that the bits do not depend on the budget.
MatmulPlan share_inner_loop(const Contraction& loops, ElementType type, const runtime::Placement& placement) {
  const Cost cost = loops.cost(type.size, type.complex);
  const double tasks =
      is_for_gpus(placement)
          ? std::max(tasks_on_gpus(cost, placement), std::ceil(tasks_to_fit(cost, placement)))
          : std::max(std::ceil(tasks_needed(cost)), std::min(tasks_possible(cost), most_partial_sums));
  const Index depth = ceil_div(loops.inner.extent, std::max<Index>(static_cast<Index>(tasks), 1));
  const Index sums = partial_sums_for(loops, type, depth);
  return {.depth = depth,
          .partial_sums =
              is_for_gpus(placement) ? std::min(sums, static_cast<Index>(placement.gpu_count())) : sums};
}

/// Cuts a task in two: between members if it can, and else across its longest side. Returns false if it is
/// one small product.
bool halve(Contraction& task, bool inner_too) {
  Loop* longest = &task.rows;
  if (inner_too && task.inner.extent >= longest->extent) longest = &task.inner;
  // The columns of a tile are adjacent, so only the slowest of their loops can be cut.
  const auto slowest = std::find_if(task.columns.rbegin(), task.columns.rend(),
                                    [](const Loop& loop) { return loop.extent > 1; });
  if (slowest != task.columns.rend()) {
    if (&*slowest != task.matrix_columns() || (!is_one_product(task) && longest->extent <= smallest_side)) {
      slowest->extent = ceil_div(slowest->extent, 2);
      return true;
    }
    if (slowest->extent >= longest->extent) longest = &*slowest;
  }
  if (longest->extent <= smallest_side) return false;
  longest->extent = ceil_div(longest->extent, 2 * side_multiple) * side_multiple;
  return true;
}

MatmulPlan cut_result(const Contraction& loops, ElementType type, const runtime::Placement& placement) {
  const Cost cost = loops.cost(type.size, type.complex);
  const bool shares_cores = placement.executor == runtime::ExecutorKind::starpu && placement.cores > 1;
  const double tiles = is_for_gpus(placement) ? tasks_on_gpus(cost, placement)
                       : shares_cores ? std::min(tasks_possible(cost), tasks_per_core * placement.cores)
                                      : 1;
  Contraction task = loops;
  while (loops.result_entries() / task.result_entries() < std::floor(tiles)) {
    if (!halve(task, false)) break;
  }
  const auto is_too_large = [&](const Cost& one) {
    return (is_for_gpus(placement) ? tasks_to_fit(one, placement) : tasks_needed(one)) > 1;
  };
  while (is_too_large(task.cost(type.size, type.complex))) {
    if (!halve(task, true)) break;
  }
  return {.tile = {task.rows.extent, task.column_count()}, .depth = task.inner.extent};
}

MatmulPlan plan_for_tiling(const Contraction& loops, ElementType type, Tiling tiling) {
  if (tiling.rows < 0 || tiling.cols < 0) throw InvalidArgument("a tile size cannot be negative");
  const auto step = [](Index size) { return size == 0 ? whole : std::min(size, whole); };
  MatmulPlan plan{.tile = {step(tiling.rows), step(tiling.cols)},
                  .depth = step(std::max(tiling.rows, tiling.cols))};
  if (has_long_inner(loops, type) && loops.rows.extent <= plan.tile.rows &&
      loops.column_count() <= plan.tile.cols) {
    plan.partial_sums = partial_sums_for(loops, type, plan.depth);
  }
  return plan;
}

/// Each rank adds one panel's product after another to its own columns, or to its rows of a tall result.
MatmulPlan plan_for_ranks(const Contraction& loops, const runtime::RanksInCommon& ranks,
                          std::optional<Tiling> tiling) {
  const Index width = ranks.gpu_first ? 1024 : 256;
  const auto [rows, cols] = tiling.value_or(Tiling{8 * width, width});
  if (rows < 0 || cols < 0) throw InvalidArgument("a tile size cannot be negative");
  const Tiling tile{rows == 0 ? whole : rows, cols == 0 ? whole : cols};
  const bool is_tall =
      loops.column_count() < ranks.count * tile.cols && loops.rows.extent > ranks.count * tile.rows;
  return {.tile = tile,
          .depth = tile.cols,
          .pass = tile.cols,
          .distribution =
              is_tall ? runtime::Distribution{.rows = tile.rows} : runtime::Distribution{.cols = tile.cols}};
}

}  // namespace

Packing choose_packing(const Contraction& loops, ElementType type) {
  const Contraction unpacked = folded(loops);
  if (is_one_product(unpacked) || std::min(unpacked.rows.extent, matrix_width(unpacked)) >= full_rate_side)
    return {};
  const auto may_pack = [&](Stride factor) {
    const double entries = loops.entries(factor);
    return entries * static_cast<double>(type.size) <= most_packed_bytes &&
           entries * least_packed_reuse <= loops.multiplications();
  };
  for (const Packing packing : {Packing{true, false}, Packing{false, true}, Packing{true, true}}) {
    if ((packing.a && !may_pack(&Loop::a)) || (packing.b && !may_pack(&Loop::b))) continue;
    Contraction packed = loops;
    if (packing.a) repack(packed, &Loop::a);
    if (packing.b) repack(packed, &Loop::b);
    if (is_one_product(folded(packed))) return packing;
  }
  return {};
}

bool is_too_sparse_to_send(const Contraction& loops, Stride factor) {
  return static_cast<double>(reach(loops, factor).size()) > most_sent_per_entry * loops.entries(factor);
}

runtime::Workload workload_of(const Contraction& loops, ElementType type, runtime::InputLocation a,
                              runtime::InputLocation b) {
  const Cost cost = loops.cost(type.size, type.complex);
  a.bytes = loops.entries(&Loop::a) * static_cast<double>(type.size);
  b.bytes = loops.entries(&Loop::b) * static_cast<double>(type.size);
  return {.cost = cost,
          .double_precision = type.size == (type.complex ? 16 : 8),
          .bytes_moved = cost.bytes,
          .bytes_held = cost.bytes,
          .inputs = {a, b},
          .division = {{.bytes_shared = has_long_inner(loops, type) ? 0 : std::min(a.bytes, b.bytes),
                        .least_bytes = least_gpu_bytes,
                        .bytes_streamed = cost.bytes}},
          .independent_parts = true,
          .has_long_sums = loops.inner.extent > 512};
}

MatmulPlan make_plan(const Contraction& loops, ElementType type, const runtime::Placement& placement,
                     std::optional<Tiling> tiling) {
  if (placement.ranks.count > 0) return plan_for_ranks(loops, placement.ranks, tiling);
  MatmulPlan plan;
  if (tiling) {
    plan = plan_for_tiling(loops, type, *tiling);
  } else if ((!placement.data.is_gpu() || placement.in_windows()) && loops.result_entries() > 0) {
    plan = has_long_inner(loops, type) ? share_inner_loop(loops, type, placement)
                                       : cut_result(loops, type, placement);
  }
  plan.transfer_entries = static_cast<Index>(transfer_bytes) / static_cast<Index>(type.size);
  return plan;
}

}  // namespace eigentile::algorithms
