// What the driver of batches and lists needs to know of a solver.
#pragma once

#include <optional>

#include "algorithms/batch/chunk.hpp"
#include "codelets/batch/work.hpp"

namespace eigentile::algorithms::batch {

/// One member's.
struct Problem {
  Fields results;
  codelets::batch::Work work;
  /// For the planner of the tiled algorithm, if there is one.
  std::optional<Shape> tiled;
};

class BatchSolver {
 public:
  BatchSolver(const char* name, bool double_precision) : name(name), double_precision(double_precision) {}
  BatchSolver(const BatchSolver&) = delete;
  BatchSolver& operator=(const BatchSolver&) = delete;
  virtual ~BatchSolver() = default;

  /// Throws InvalidArgument for shapes or options that do not fit.
  virtual Problem describe(const Operands& operands) const = 0;
  virtual void submit(GraphBuilder& graph, const Chunk& chunk) const = 0;
  /// Starts the first member as an operation of its own, and returns its results.
  virtual std::vector<detail::Block> start_alone(const Operands& operands,
                                                 const Execution& execution) const = 0;

  const char* const name;
  const bool double_precision;
};

}  // namespace eigentile::algorithms::batch
