// Which side runs a task, once it is ready.
#pragma once

#include "runtime/place/task.hpp"

namespace eigentile::runtime {

/// What one kind of worker offers a ready task, in seconds.
struct Offer {
  double queue = 0;
  double transfer_in = 0;
  double run = 0;
  /// Moving what the task writes to the other side.
  double transfer_back = 0;
};

bool gpu_finishes_first(const Offer& cpu, const Offer& gpu, bool gpu_first);

/// Sets the task's `gpu` and `expected_seconds`.
void place_task(Task& task);

}  // namespace eigentile::runtime
