// What placement knows of an operation.
#pragma once

#include <array>
#include <eigentile/cost.hpp>
#include <optional>

namespace eigentile::runtime {

class Storage;

/// Where an input lies: in a view's memory, or in a tiled matrix.
struct InputLocation {
  const void* data = nullptr;
  Storage* tiled = nullptr;
  double bytes = 0;
  /// It is still being computed, and an inline call would have to wait for it.
  bool pending = false;
};

/// A whole operation, before it is planned.
struct Workload {
  Cost cost;
  bool double_precision = false;
  /// Input and results, which cross the bus if host data goes to a GPU.
  double bytes_moved = 0;
  /// What it allocates where it runs.
  double bytes_held = 0;
  /// The part of `bytes_moved` that goes to the GPU, which is cheaper if it is pinned and free if it is
  /// there already. The rest is taken to come back.
  std::array<InputLocation, 2> inputs{};

  /// Set if its planner can cut it into tasks for several GPUs, or for one that cannot hold it.
  struct Division {
    /// The part of `cost.gpu_steps` that more GPUs do not shorten.
    double serial_steps = 0;
    /// What each further GPU must receive from the others.
    double bytes_shared = 0;
    /// What a GPU must hold with the narrowest tasks.
    double least_bytes = 0;
    /// What crosses the bus beyond `bytes_moved` if the GPU holds only a small part.
    double bytes_streamed = 0;
  };
  std::optional<Division> division{};
  /// As in a batch or a product. Of host data, a part that a CPU takes need not be sent.
  bool independent_parts = false;
  /// It may have products with few entries and long sums, which cuBLAS divides only if it has workspace.
  bool has_long_sums = true;
  /// How many problems run in lock-step. The other figures are those of all together.
  Index members = 1;

  bool input_pending() const { return inputs[0].pending || inputs[1].pending; }
};

}  // namespace eigentile::runtime
