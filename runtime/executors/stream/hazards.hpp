// Finds the edges of a graph that cross between its two streams. Within a stream, tasks run in order anyway.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <eigentile/detail/task_body.hpp>
#include <span>

#include "runtime/gpu/ticket.hpp"

namespace eigentile::runtime {

constexpr int other_stream(int stream) { return stream == critical_stream ? bulk_stream : critical_stream; }

/// It compares memory and not matrices, so a matrix may take over the block of one that tasks still use.
class Hazards {
 public:
  /// Notes a task, whose number is higher than any before. Returns the last task of the other stream that it
  /// must follow, or zero. Later tasks of its stream are taken to follow that one too.
  std::uint64_t add(int stream, std::uint64_t task, std::span<const detail::Access> accesses);
  /// For tasks that have ended.
  void forget(int stream, std::uint64_t last_task);

 private:
  /// The tiles that one access touches.
  struct Footprint {
    std::uint64_t task;
    bool writes;
    /// The address of the matrix, and the bytes from one column to the next.
    Index base;
    Index pitch;
    /// Within each column.
    Range bytes;
    Range cols;

    Range span() const {
      return {base + cols.begin * pitch + bytes.begin, base + (cols.end - 1) * pitch + bytes.end};
    }
    bool conflicts_with(const Footprint& other) const;
  };

  /// For each stream, those of the tasks that the other is not yet known to follow.
  std::array<std::deque<Footprint>, stream_count> footprints_;
};

}  // namespace eigentile::runtime
