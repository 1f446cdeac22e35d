#include "algorithms/graph/plan.hpp"

#include <bit>
#include <cmath>
#include <eigentile/error.hpp>

#include "kernels/band/band.hpp"
#include "kernels/batch/jacobi.hpp"
#include "kernels/least_squares/least_squares.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::algorithms {
namespace {

using kernels::band_width;
using kernels::ceil_div;

/// The narrowest tasks hold at most so many slabs between them.
constexpr Index least_slabs_held = 10;

Index round_up(Index size, Index multiple) { return ceil_div(size, multiple) * multiple; }
/// But not to zero.
Index round_down(Index size, Index multiple) { return std::max<Index>(size / multiple, 1) * multiple; }

bool is_double(const Shape& shape) { return shape.element_size == (shape.complex ? 16 : 8); }

/// Such work has no reduction to two diagonals, and no spectrum to find.
bool is_one_sided(const Shape& shape) {
  return shape.factorization == Factorization::qr || shape.factorization == Factorization::triangular;
}

bool starts_with_qr(const Shape& shape) {
  return shape.factorization == Factorization::qr ||
         static_cast<double>(shape.rows) > svd_qr_first_ratio * static_cast<double>(shape.cols);
}

/// The fewest rows to which a task can be cut.
Index least_height(const Shape& shape) {
  if (shape.whole_columns) return shape.rows;
  return std::min(shape.rows, std::max({2 * shape.cols, shape.given_leaf.rows, Index{1024}}));
}

/// The columns of the input, or of the vectors if they have more.
Index most_columns(const Shape& shape) {
  return std::max({shape.cols, shape.vector_entries / std::max<Index>(shape.rows, 1), Index{1}});
}

/// What a GPU must hold for the narrowest tasks.
Index least_entries(const Shape& shape) {
  const Index slabs = least_slabs_held * least_height(shape) * std::min(most_columns(shape), band_width);
  // A residual of least squares is the norm of a whole column, and its refinement sums one in pieces.
  const Index column = shape.factorization == Factorization::svd ? shape.rows : 0;
  const Index pieces = column / kernels::longest_plain_sum(1);
  return std::max({slabs, 2 * column + pieces, 2 * shape.given_leaf.rows * shape.given_leaf.cols});
}

/// How many columns of this height each GPU has room for.
Index columns_held(const Shape& shape, const runtime::Placement& placement, Index height) {
  const double column =
      static_cast<double>(std::max<Index>(height, 1)) * static_cast<double>(shape.element_size);
  return static_cast<Index>(std::clamp(placement.room / column, 1.0, static_cast<double>(whole)));
}

/// A GPU has no one-stage reduction for the SVD.
Index largest_order_on_chip(const Shape& shape, GpuLimits limits) {
  return shape.factorization == Factorization::eigh ? shape.largest_order_on_chip(limits) : 0;
}

/// Few, large tasks: every one fills the chip, or is one persistent kernel.
Plan plan_for_gpu(const Shape& shape, const runtime::Placement& placement) {
  const Index order = std::min(shape.rows, shape.cols);
  // A wider panel takes longer, and halves the updates' passes over memory. Several GPUs would wait for it.
  return {.panel = order <= 10'000 || placement.in_windows() ? 256 : 512,
          .one_stage_order = largest_order_on_chip(shape, placement.gpu_limits()),
          .applied_reflectors = order <= 6000 ? 256 : 512,
          .leaf = 256,
          .whole_levels = true};
}

/// Up to it, a core's L2 holds most of what a one-stage reduction passes over, and that outruns two stages.
Index largest_order_in_cache(const Shape& shape) {
  const double bytes = shape.factorization == Factorization::eigh ? 5e6 : 1.25e6;
  return static_cast<Index>(std::sqrt(bytes / static_cast<double>(shape.element_size)));
}

/// Tasks enough for every core, each short enough for the budget to change soon.
Plan plan_for_cpus(const Shape& shape, Index cores) {
  const Index order = std::min(shape.rows, shape.cols);
  const Index slab = std::clamp<Index>(round_up(shape.cols / (2 * cores), 32), 64, 256);
  Plan plan{.slab = slab,
            .panel = std::min<Index>(slab, order <= 512 ? 32 : (order <= 2048 ? 64 : 128)),
            .one_stage_order = largest_order_in_cache(shape),
            .chase_sweeps = 96,
            .applied_sweeps = order <= 4096 ? 384 : 192,
            .applied_reflectors = order <= 512 ? 32 : (order <= 2048 ? 64 : 128),
            .leaf = order <= 64 * cores ? 64 : 128};
  // With many cores, the chain of panels takes longer than the updates.
  if (order < 384 * cores) plan.panel = std::min<Index>(plan.panel, order <= 128 * cores ? 32 : 64);
  // A window of the chase spans 500 columns, so it takes a long band to keep several cores busy.
  if (cores > 2 && order > 2560) plan.chase_sweeps = plan.chase_steps = 8;
  // A short matrix needs wide slabs for its tasks to be worth their cost.
  plan.slab *= std::max<Index>(1, (Index{1} << 14) / std::max<Index>(shape.rows * slab, 1));
  if (shape.rows > 4 * shape.cols) {
    plan.domain = std::max({2 * shape.cols, Index{4096}, (Index{1} << 17) / std::max<Index>(shape.cols, 1)});
  }
  return plan;
}

/// One core wins until the problem can keep several busy.
bool fits_one_task(const Shape& shape, Index cores) {
  const bool alone = cores == 1 && !is_one_sided(shape);
  return shape.rows > 0 && shape.cols > 0 &&
         runtime::prior_cpu_seconds(workload_of(shape).cost) < (alone ? 20e-3 : 1.6e-3);
}

bool is_distributed_by_rows(const Shape& shape, Index gpus) { return shape.rows >= 4 * gpus * shape.cols; }

/// Each GPU gets several slabs, so that their shares stay even as the matrix shrinks. A GPU that streams
/// holds many, so that some can travel while it works on others.
void cut_for_windows(Plan& plan, const Shape& shape, const runtime::Placement& placement) {
  const auto gpus = static_cast<Index>(placement.gpu_count());
  if (gpus > 1 && is_distributed_by_rows(shape, gpus)) {
    plan.domain = ceil_div(shape.rows, gpus);
  } else if (gpus > 1) {
    const Index width = round_up(ceil_div(shape.cols, 8 * gpus), band_width);
    plan.panel = std::min(plan.panel, width);
    plan.slab = starts_with_qr(shape) ? round_down(width, plan.panel) : width;
  }
  // A GPU that holds its share of the rows may still have no room for all the columns whole.
  if (placement.out_of_core || (shape.whole_columns && is_distributed_by_rows(shape, gpus) &&
                                columns_held(shape, placement, shape.rows) < 2 * shape.cols)) {
    constexpr Index slabs_held = 16;
    const Index rows_held =
        columns_held(shape, placement, slabs_held * std::min(most_columns(shape), plan.panel));
    if (rows_held < shape.rows / 4)
      plan.domain = std::min(plan.domain, std::max(rows_held, least_height(shape)));
    const Index height = shape.whole_columns ? shape.rows : std::min(shape.rows, plan.domain);
    const Index width = round_down(columns_held(shape, placement, height) / slabs_held, band_width);
    plan.panel = std::min(plan.panel, width);
    plan.slab = std::min(plan.slab, round_down(width, plan.panel));
    plan.applied_reflectors = std::min(plan.applied_reflectors, plan.slab);
  }
  if (plan.slab == whole) return;
  plan.one_stage_order = std::min(plan.one_stage_order, plan.slab);
  plan.chase_sweeps = plan.applied_sweeps = plan.slab;
  plan.leaf = std::min<Index>(plan.slab, 1024);
  plan.whole_levels = false;
}

/// Says where the slabs live, once their width is settled.
void distribute_over_gpus(Plan& plan, const Shape& shape, const runtime::Placement& placement) {
  const auto gpus = static_cast<Index>(placement.gpu_count());
  const Index order = std::max<Index>(std::min(shape.rows, shape.cols), 1);
  plan.owners = gpus;
  plan.by_columns = plan.slab != whole;
  // The kernel that applies the bulges' reflectors fills a GPU only with thousands of columns.
  plan.vector_slab = round_up(ceil_div(order, gpus), plan.slab);
  if (placement.out_of_core && plan.by_columns) {
    const Index staying = round_down(columns_held(shape, placement, shape.rows) * 3 / 5, plan.slab);
    plan.vector_slab = is_one_sided(shape) ? staying : std::min(plan.vector_slab, staying);
    plan.resident = plan.domain < shape.rows ? whole : gpus * round_down(staying, plan.vector_slab);
    if (plan.domain >= shape.rows)
      plan.tile_rows = std::max(plan.slab, round_up(shape.rows / 32, band_width));
  }
  plan.uncut_columns = std::clamp<Index>(columns_held(shape, placement, shape.rows) / 4, 1, plan.slab);
  const bool by_rows = is_distributed_by_rows(shape, gpus);
  // A GPU that streams cannot keep the panels until the last stripe has met them.
  if (gpus > 1 && !by_rows && !placement.out_of_core) plan.stripe = gpus * plan.slab;
  plan.distribution =
      by_rows ? runtime::Distribution{.rows = plan.domain} : runtime::Distribution{.cols = plan.slab};
  plan.vector_distribution = by_rows ? plan.distribution : runtime::Distribution{.cols = plan.vector_slab};
}

Plan plan_for_tiling(Tiling tiling, const Plan& otherwise) {
  if (tiling.rows < 0 || tiling.cols < 0) throw InvalidArgument("a tile size cannot be negative");
  Plan plan = otherwise;
  plan.domain = tiling.rows == 0 ? whole : std::min(tiling.rows, whole);
  if (tiling.cols == 0) {
    plan.slab = whole;
    return plan;
  }
  plan.slab = plan.panel = plan.chase_sweeps = std::min(tiling.cols, whole);
  plan.leaf = std::min(plan.slab, otherwise.leaf);
  plan.one_stage_order = std::min(plan.slab, otherwise.one_stage_order);
  plan.chase_steps = ceil_div(plan.slab, band_width) + 1;
  plan.applied_sweeps = 4 * plan.slab;
  plan.applied_reflectors = round_up(plan.slab, band_width);
  plan.whole_levels = false;
  return plan;
}

/// From nothing that one rank has and another lacks.
Plan plan_for_ranks(const Shape& shape, const runtime::RanksInCommon& ranks, std::optional<Tiling> tiling) {
  const Index order = std::max<Index>(std::min(shape.rows, shape.cols), 1);
  const bool by_rows = is_distributed_by_rows(shape, ranks.count);
  Plan plan = plan_for_cpus(shape, ranks.count * std::max<Index>(ranks.cores, 1));
  if (ranks.gpu_first) {
    plan.slab = std::max<Index>(shape.cols / (8 * ranks.count), 64);
    plan.panel = plan.applied_reflectors = 256;
    plan.chase_steps = whole;
    plan.leaf = 1024;
  }
  // So that no block of reflectors spans two ranks' slabs.
  plan.slab = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(plan.slab)));
  for (Index* width : {&plan.panel, &plan.applied_reflectors, &plan.leaf})
    *width = std::min(*width, plan.slab);
  if (ranks.gpu_first) plan.chase_sweeps = plan.applied_sweeps = plan.slab;
  if (by_rows) plan.domain = std::min(plan.domain, ceil_div(std::max<Index>(shape.rows, 1), ranks.count));
  const Index planned_domain = plan.domain;
  if (tiling) plan = plan_for_tiling(*tiling, plan);
  if (shape.decides_rank) plan.domain = std::min(plan.domain, planned_domain);

  plan.on_ranks = true;
  plan.owners = ranks.count;
  plan.lanes = ranks.gpu_first ? 1 : std::max<Index>(ranks.cores, 1);
  plan.one_stage_order = 0;
  plan.by_columns = plan.slab != whole;
  plan.terms = plan.uncut_columns = plan.vector_slab = plan.slab;
  if (ranks.gpu_first && !tiling) plan.vector_slab = round_up(ceil_div(order, ranks.count), plan.slab);
  plan.columns_together = round_up(ceil_div(order, 2), plan.slab);
  plan.distribution =
      by_rows ? runtime::Distribution{.rows = plan.domain} : runtime::Distribution{.cols = plan.slab};
  plan.vector_distribution = by_rows ? plan.distribution : runtime::Distribution{.cols = plan.vector_slab};
  // The band passes from rank to rank, and each chases sweeps enough for its cores and keeps their
  // reflectors.
  plan.band_distribution = {.cols = plan.slab, .follows_tasks = true};
  plan.sweep_distribution = {.cols = round_up(band_width * plan.lanes, plan.chase_sweeps)};
  return plan;
}

struct Factors {
  /// Flops per entry and unit of order, weighted by how far below GEMM's rate they run.
  double reduction, vectors;
  /// Dependent GPU steps per unit of order.
  double steps;
  /// Per entry of a square. What is shared is the panels, which every GPU reads.
  double scalar_work, workspace, shared;
};

Factors factors_of(Factorization factorization) {
  switch (factorization) {
    case Factorization::qr: return {1.6, 1.6, 0.45, 100, 1, 0.5};
    case Factorization::eigh: return {2.5, 5, 0.8, 800, 4, 4.5};
    case Factorization::svd: return {4, 5, 2.8, 1100, 8, 6};
    case Factorization::triangular: break;
  }
  return {0, 1.3, 0.15, 0, 1, 0.5};
}

}  // namespace

runtime::Workload workload_of(const Shape& shape) {
  const auto order = static_cast<double>(std::min(shape.rows, shape.cols));
  const double entries = static_cast<double>(shape.rows) * static_cast<double>(shape.cols);
  const auto vector_entries = static_cast<double>(shape.vector_entries);
  const Factors factors = factors_of(shape.factorization);
  const double flops =
      (factors.reduction * entries + factors.vectors * vector_entries) * order * (shape.complex ? 4 : 1);
  // Short loops, secular equations and iterations for the values, which weigh most in small problems.
  const double scalar_work = 100 * entries + factors.scalar_work * order * order;
  const auto bytes = static_cast<double>(shape.element_size);
  const double steps = (is_one_sided(shape) ? 0 : 60) + factors.steps * order;
  // A reduction reads and writes what is left of the matrix for each block of the band.
  const double passes = is_one_sided(shape) ? 1 : 8 + order / band_width;
  const double held_entries = 2 * entries + factors.workspace * order * order + 2 * vector_entries +
                              static_cast<double>(shape.extra_entries);
  runtime::Workload workload{
      .cost = {flops + scalar_work, 4 * entries * bytes, steps},
      .double_precision = is_double(shape),
      .bytes_moved = (entries + vector_entries) * bytes,
      .bytes_held = held_entries * bytes,
      .inputs = shape.inputs,
      .division = {{.serial_steps = steps,
                    .bytes_shared = factors.shared * order * order * bytes,
                    .least_bytes = static_cast<double>(least_entries(shape)) * bytes,
                    .bytes_streamed = (4 * entries + passes * order * order) * bytes}}};
  workload.has_long_sums = shape.factorization != Factorization::eigh;
  if (shape.members == 1) return workload;
  for (double* each :
       {&workload.cost.flops, &workload.cost.bytes, &workload.bytes_moved, &workload.bytes_held})
    *each *= static_cast<double>(shape.members);
  workload.members = shape.members;
  workload.division.reset();
  return workload;
}

bool fits_one_block(const Shape& shape, GpuLimits limits) {
  const Index order = std::min(shape.rows, shape.cols);
  const Index length = std::max(shape.rows, shape.cols);
  if (order == 0) return false;
  if (shape.factorization == Factorization::triangular)
    return order <= 64 && shape.vector_entries <= Index{64} * 64;
  if (shape.factorization == Factorization::qr) {
    constexpr Index most_entries = Index{128} * 128;
    return length <= 512 && order * length <= most_entries && shape.vector_entries <= 2 * most_entries;
  }
  const bool is_thin = shape.vector_entries <= (length + order) * order;
  if (is_thin && kernels::batch::suits_jacobi(length, order, static_cast<Index>(shape.element_size),
                                              is_double(shape), limits))
    return true;
  return order <= 16 && length <= 128 && shape.vector_entries <= Index{66} * 64;
}

Index most_members_in_lockstep(const Shape& shape, Index multiprocessors) {
  constexpr double most_bytes = 4.0 * (1 << 30);
  // The bulge chase needs a resident block for every 32 rows.
  const Index rows_per_multiprocessor = band_width * (shape.element_size > 8 ? 4 : 6);
  const Index share =
      shape.factorization == Factorization::qr ? 1 : ceil_div(shape.cols, rows_per_multiprocessor);
  const auto held = static_cast<Index>(most_bytes / std::max(workload_of(shape).bytes_held, 1.0));
  return std::max<Index>(std::min(multiprocessors / std::max<Index>(share, 1), held), 1);
}

Plan make_plan(const Shape& shape, const runtime::Placement& placement, std::optional<Tiling> tiling) {
  if (placement.ranks.count > 0) return plan_for_ranks(shape, placement.ranks, tiling);
  Plan plan = placement.gpu_first ? plan_for_gpu(shape, placement) : plan_for_cpus(shape, placement.cores);
  if (placement.gpu != nullptr)
    plan.one_stage_order =
        std::min(plan.one_stage_order, largest_order_on_chip(shape, placement.gpu_limits()));
  if (placement.gpu == nullptr) {
    plan.one_task = !tiling && fits_one_task(shape, placement.cores);
    // It takes a third more flops, which the other cores must fit into the chase's time.
    plan.forms_q_early = shape.cols <= 170 * std::min<Index>(placement.cores - 1, 15);
  }
  if (placement.gpu_only)
    plan.one_task = !tiling && !placement.in_windows() && shape.members == 1 &&
                    fits_one_block(shape, placement.gpu_limits());
  if (placement.in_windows()) cut_for_windows(plan, shape, placement);
  const Index planned_domain = plan.domain;
  if (tiling) plan = plan_for_tiling(*tiling, plan);
  if (shape.decides_rank && !placement.gpu_first) plan.domain = std::min(plan.domain, planned_domain);
  if (placement.gpu_first && !placement.in_windows() && plan.slab == whole) plan.fused_seconds = 1.5e-3;
  plan.vector_slab = plan.slab;
  if (placement.in_windows()) distribute_over_gpus(plan, shape, placement);
  return plan;
}

}  // namespace eigentile::algorithms
