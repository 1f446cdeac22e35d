#pragma once

#include <cstdint>
#include <eigentile/detail/task_body.hpp>
#include <memory>
#include <vector>

#include "runtime/gpu/bus.hpp"

namespace eigentile::runtime {

class Gate;
class Gpu;
class Graph;

struct Task {
  std::shared_ptr<Graph> graph;
  std::unique_ptr<detail::TaskBody> body;
  std::size_t stage = 0;
  bool critical = false;
  /// The order of submission, over all operations.
  std::uint64_t sequence = 0;
  Cost cost{};
  /// Which of its operation's GPUs would run it: the owner of the largest block that it writes.
  std::size_t owner = 0;
  /// What it writes of results that are fetched early.
  std::vector<std::size_t> result_tiles{};
  /// Matrices that it keeps alive without using them.
  std::shared_ptr<const void> kept{};
  /// It moves data between ranks. Those wait for it, so it overtakes all others.
  bool is_transfer = false;
  /// Holds it back once its dependencies have ended, unless it is null.
  std::shared_ptr<Gate> gate{};

  // Set when the task is ready and has been placed.
  /// Null for a CPU.
  Gpu* gpu = nullptr;
  double expected_seconds = 0;

  // Set as it runs, unless it is skipped.
  bool begun = false;
  Traffic received{};
  /// To the host, to make room for it.
  Traffic evicted{};
  double launch_seconds = 0;
  double kernel_seconds = 0;
  /// What the library held on the task's device, with its scratch memory.
  std::size_t memory_in_use = 0;
};

}  // namespace eigentile::runtime
