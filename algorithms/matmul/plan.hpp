// The planner of matmul. All tuning constants of its graph stand in plan.cpp.
#pragma once

#include <eigentile/execution.hpp>
#include <optional>

#include "algorithms/graph/ranges.hpp"
#include "algorithms/matmul/loops.hpp"
#include "runtime/data/distribution.hpp"
#include "runtime/place/placement.hpp"

namespace eigentile::algorithms {

struct ElementType {
  std::size_t size = 0;
  bool complex = false;
};

/// Which factors to copy, so that a batch folds into one matrix product.
struct Packing {
  bool a = false;
  bool b = false;
};

struct MatmulPlan {
  /// A task computes one tile of the result, over `depth` steps of the inner loop.
  Tiling tile{whole, whole};
  Index depth = whole;
  /// The tasks along the inner loop take turns in adding to this many partial results. If there are several,
  /// a last task adds them up.
  Index partial_sums = 1;
  /// The steps of the inner loop that all tiles take before the next, so that ranks receive each panel once.
  Index pass = whole;
  /// Of the result. By default its tiles are dealt in turn.
  std::optional<runtime::Distribution> distribution{};
  /// The entries of a factor that are sent to a GPU together, unless it is a plain matrix.
  Index transfer_entries = whole;
};

Packing choose_packing(const Contraction& loops, ElementType type);
/// Whether a factor's entries lie too far apart to be sent to a GPU with the gaps between them.
bool is_too_sparse_to_send(const Contraction& loops, Stride factor);

/// `a` and `b` say where the factors lie; their sizes come from the loops.
runtime::Workload workload_of(const Contraction& loops, ElementType type, runtime::InputLocation a,
                              runtime::InputLocation b);
MatmulPlan make_plan(const Contraction& loops, ElementType type, const runtime::Placement& placement,
                     std::optional<Tiling> tiling);

}  // namespace eigentile::algorithms
