// The scheduled executor. StarPU derives the graph from the tasks' access modes, and runs it on its
// workers under our policy.
#pragma once

#include <memory>
#include <vector>

#include "runtime/place/task.hpp"

struct _starpu_data_state;  // NOLINT(bugprone-reserved-identifier): StarPU's name

namespace eigentile::runtime {

struct Placement;

/// Stands for one tile in StarPU's dependency analysis.
using TileHandle = _starpu_data_state*;

struct HandleAccess {
  TileHandle handle = nullptr;
  bool writes = false;
};

/// False in the child of a process that had started StarPU: its threads are gone.
bool starpu_is_usable();
/// Starts the workers that an operation needs, or as many as the system allows. Throws ResourceError if that
/// is none for the CPUs, or none for one of its GPUs.
void start_starpu(const Placement& placement);
/// For a budget that has grown: starts more workers if StarPU runs, and the system allows.
void add_cpu_workers(int budget) noexcept;
/// Ends the workers, unless a task is in flight. The next task starts them again.
void stop_starpu();

/// The handles of one matrix's tiles, each taken when a task first needs it. They are reused, and
/// unregistered only when StarPU stops, as that would block.
class TileHandles {
 public:
  TileHandles() = default;
  TileHandles(const TileHandles&) = delete;
  TileHandles& operator=(const TileHandles&) = delete;
  ~TileHandles();

  /// Only within submit_to_starpu, which runs on one thread at a time.
  TileHandle of(std::size_t tile, std::size_t tile_count);

 private:
  /// Handles from an earlier run of StarPU are void.
  int run_ = 0;
  std::vector<TileHandle> handles_;
};

void submit_to_starpu(std::unique_ptr<Task> task) noexcept;

}  // namespace eigentile::runtime
