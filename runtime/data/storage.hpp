// A tiled matrix as the runtime holds it: its replicas, its StarPU handles, and the operations that write it.
#pragma once

#include <eigentile/detail/task_body.hpp>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/data/distribution.hpp"
#include "runtime/data/replicas.hpp"
#include "runtime/executors/starpu_executor.hpp"

namespace eigentile::runtime {

class Graph;
using detail::Block;

class Storage : public Replicas {
 public:
  using Replicas::Replicas;

  /// Appends the StarPU handles of the tiles that the access touches.
  void add_handles(const Access& access, std::vector<HandleAccess>& handles);

  /// Both are for the thread that submits the tasks that write the matrix.
  void distribute(const Distribution& distribution) { distribution_ = distribution; }
  Index owner_of(const Block& block) const;

  /// Operations that write here and are unfinished, or failed.
  std::vector<std::shared_ptr<Graph>> writers();
  /// The same, without `graph`, which is mostly the only one.
  std::vector<std::shared_ptr<Graph>> other_writers(const Graph& graph);
  void add_writer(const std::shared_ptr<Graph>& graph);

 private:
  TileHandles handles_;
  Distribution distribution_;
  // Not the replicas' lock, which a transfer holds for long: submission must not wait for one.
  std::mutex submission_mutex_;
  std::vector<std::shared_ptr<Graph>> writers_;
};

/// A matrix of the host that takes no memory there unless a tile of it is evicted or a CPU needs one.
Block make_roaming_storage(detail::Layout layout);

}  // namespace eigentile::runtime
