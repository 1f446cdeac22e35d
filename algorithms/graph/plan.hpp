// The planner: each stage's variant and tiling, from the sizes, the data's place and the workers.
// All tuning constants of the algorithms stand in plan.cpp.
#pragma once

#include <eigentile/execution.hpp>
#include <optional>

#include "algorithms/graph/ranges.hpp"
#include "runtime/data/distribution.hpp"
#include "runtime/place/placement.hpp"

namespace eigentile::algorithms {

/// `triangular` is for Cholesky and substitution, whose arithmetic counts as that of `vector_entries`.
enum class Factorization { qr, eigh, svd, triangular };

/// What the planner is told. The matrix is rows x cols; for the SVD, with rows >= cols.
struct Shape {
  Factorization factorization = Factorization::qr;
  Index rows = 0;
  Index cols = 0;
  /// The entries of the vectors or right-hand sides that are transformed. Zero for values or R alone.
  Index vector_entries = 0;
  std::size_t element_size = 0;
  bool complex = false;
  Index (*largest_order_on_chip)(GpuLimits) = nullptr;
  std::array<runtime::InputLocation, 2> inputs{};
  /// Some task needs whole columns, however tall they are.
  bool whole_columns = false;
  /// The largest block of the reflectors that are applied, if an earlier operation has cut them.
  Tiling given_leaf{};
  /// Workspace beyond the solver's own.
  Index extra_entries = 0;
  /// The caller's matrix is cols x rows.
  bool transposed = false;
  /// R's rounding errors must not grow with the rows, so on CPUs no tiling gives taller leaves than the
  /// planner's.
  bool decides_rank = false;
  /// The SVD is only for the few problems whose rank QR leaves in doubt.
  bool usually_ends_with_qr = false;
  /// How many such problems run in lock-step.
  Index members = 1;
};

struct Plan {
  /// The whole problem is one task, as a member of a batch would be.
  bool one_task = false;
  /// The columns that one task updates.
  Index slab = whole;
  /// The same for the vectors that are transformed back. A multiple of `slab`.
  Index vector_slab = whole;
  /// QR: the columns of a panel, and the rows of a leaf of its reduction tree.
  Index panel = 0;
  Index domain = whole;
  /// Up to this order, one task does the whole reduction to two diagonals.
  Index one_stage_order = 0;
  /// The sweeps and steps in one task of the bulge chase.
  Index chase_sweeps = whole;
  Index chase_steps = whole;
  /// The sweeps, and the reflectors of the first stage, that one task applies to a slab.
  Index applied_sweeps = whole;
  Index applied_reflectors = 0;
  /// eigh: cores that the chase leaves idle multiply Q out, so that one product transforms the vectors back.
  bool forms_q_early = false;
  /// Divide and conquer: the most positions that one task solves from the leaves up, and whether the tasks
  /// above take a whole level, or a slab of one node.
  Index leaf = 0;
  bool whole_levels = false;
  /// A chain of short GPU tasks is fused into tasks of about this length. Zero leaves them alone.
  double fused_seconds = 0;

  // For several GPUs or ranks, and for a GPU that cannot hold the problem.
  /// How many own the parts of a matrix.
  Index owners = 1;
  /// How many tasks each of them runs at a time.
  Index lanes = 1;
  /// The tasks of reductions and merges keep to one slab of columns each, so that only panels travel.
  bool by_columns = false;
  runtime::Distribution distribution{};
  runtime::Distribution vector_distribution{};
  /// QR: the updates of far columns are put off, in stripes of this width. A multiple of `slab`.
  Index stripe = whole;
  /// The columns that stay on the GPUs while all reflectors pass over them. A multiple of `vector_slab`.
  Index resident = whole;
  /// Lower tiles let the finished rows of a slab stay on the host.
  Index tile_rows = whole;
  /// The columns that one task takes if it needs them whole.
  Index uncut_columns = whole;

  // For several ranks. Each must receive a panel once, and not once for each of its slabs.
  bool on_ranks = false;
  /// The terms that are added to all of a product before the next are.
  Index terms = whole;
  /// The columns of a merge that are formed in one pass over its halves. Zero for a slab's.
  Index columns_together = 0;
  /// Of the band, and of the chase's reflectors, unless they have the usual one.
  std::optional<runtime::Distribution> band_distribution{};
  std::optional<runtime::Distribution> sweep_distribution{};
};

/// Beyond this ratio of rows to columns, the SVD starts with a QR factorisation.
inline constexpr double svd_qr_first_ratio = 1.6;
/// Least squares up to this size are one task on a GPU too.
inline constexpr Index most_columns_refined = 32;
inline constexpr Index most_rows_refined = 2048;

runtime::Workload workload_of(const Shape& shape);
/// Whether one block of threads is done before the tiled algorithm's launches would be.
bool fits_one_block(const Shape& shape, GpuLimits limits);
/// For a GPU that is to solve several at once, each on its own share of the multiprocessors.
Index most_members_in_lockstep(const Shape& shape, Index multiprocessors);
Plan make_plan(const Shape& shape, const runtime::Placement& placement, std::optional<Tiling> tiling);

}  // namespace eigentile::algorithms
