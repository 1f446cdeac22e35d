// Cuts groups into chunks and submits them.
//
// Data that may travel is fed only as fast as it is solved: large chunks while a GPU has room in its queue,
// and small ones while a core is free. The scheduler places each where it ends first, so the workers
// divide the batch by their true speeds.
#pragma once

#include <list>

#include "algorithms/batch/plan.hpp"

namespace eigentile::algorithms::batch {

class Feeder {
 public:
  /// Chunks set `failure_flag` if a member fails, unless it is null.
  Feeder(GraphBuilder& graph, const Solver& solver, std::shared_ptr<Fault> failure_flag)
      : graph_(graph),
        solver_(solver),
        failure_flag_(std::move(failure_flag)),
        chunks_fed_(graph.placement().gpu_count()) {}

  void feed(const Group& group, Chunking chunking);
  /// Fetches the results of the chunks that have ended.
  void collect();

 private:
  /// In place of a GPU's number in the operation.
  static constexpr Index cores = -1;

  struct InFlight {
    /// Only the task holds it.
    std::weak_ptr<runtime::Storage> input;
    std::vector<detail::Block> results;
    Index gpu;
  };

  /// Waits for room, and says where there is some.
  Index next_worker(Chunking chunking);

  GraphBuilder& graph_;
  const Solver& solver_;
  const std::shared_ptr<Fault> failure_flag_;
  std::list<InFlight> in_flight_;
  std::vector<Index> chunks_fed_;
};

}  // namespace eigentile::algorithms::batch
