// What the runtime asked of the GPUs in one call, in the order in which it asked.
#pragma once

#include <cstddef>
#include <vector>

namespace eigentile::simulate {

inline constexpr int host = -1;

struct Copy {
  int source = host;
  int target = host;
  double bytes = 0;
};

/// Tasks are named by their place in `Script::steps`.
using Tasks = std::vector<std::size_t>;

struct Step {
  /// Whose driver thread takes it; for `host`, the caller.
  int gpu = host;
  /// A task is queued on a stream. Any other step holds up its thread until its copies are done.
  bool is_task = false;
  int stream = 0;
  Tasks before_copies{};
  std::vector<Copy> copies{};
  Tasks before_kernels{};
  double launches = 0;
  double kernel_seconds = 0;
};

/// Each GPU has one such link to a switch, in each direction.
struct Link {
  const char* name = "";
  double bytes_per_second = 0;
  double latency = 0;
  bool is_nvlink = false;
};

struct Script {
  int gpus = 0;
  Link link{};
  std::vector<Step> steps{};
  /// The part of the kernels' time that comes from a measurement of a similar task.
  double measured_part = 0;
};

}  // namespace eigentile::simulate
