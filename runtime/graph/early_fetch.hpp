// Finds the tiles of an operation's results that a GPU has finished for another device, so that the caller
// can fetch them while it waits for the rest. Fetching a tile too soon or never would only cost time.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/place/task.hpp"

namespace eigentile::runtime {

/// The owner holds a lock.
class EarlyFetch {
 public:
  void add_result(const detail::StoragePtr& result);
  void task_submitted(Task& task);
  /// Whether a tile has become ready. Allocates nothing.
  bool task_ended(const Task& task);
  /// A tile whose last write has ended.
  std::optional<detail::Block> take();

 private:
  struct Result {
    /// Weak, as a matrix keeps the operation that writes it.
    std::weak_ptr<Storage> storage;
    std::size_t first_tile = 0;
  };
  struct TileState {
    std::size_t result = 0;
    Range rows;
    Range cols;
    int pending_writes = 0;
    bool listed = false;
  };

  std::vector<Result> results_;
  std::vector<TileState> tiles_;
  std::vector<std::size_t> ready_;
};

}  // namespace eigentile::runtime
