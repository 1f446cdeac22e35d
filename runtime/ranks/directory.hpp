// Which rank holds each tile of a distributed matrix. Every rank keeps the same account, from the tasks that
// all of them submit, so nobody ever has to ask.
#pragma once

#include <exception>

#include "runtime/data/storage.hpp"
#include "runtime/ranks/ranks.hpp"

namespace eigentile::runtime {

class Directory {
 public:
  static constexpr int nobody = -1;
  struct TileState {
    /// The rank that wrote it last.
    int holder = nobody;
    /// Counts the writes, so that a copy can tell that it is stale.
    std::int64_t version = 0;
  };

  Directory(std::shared_ptr<Ranks> ranks, const std::shared_ptr<Storage>& storage, bool is_sparse)
      : ranks(std::move(ranks)),
        storage(storage),
        layout(storage->layout()),
        grid(storage->tiles()),
        is_sparse(is_sparse),
        tiles_(grid.count()) {}

  TileState& operator[](const TileGrid::Tile& tile) { return tiles_[grid.number_of(tile)]; }
  /// For values that a rank has already.
  void hand_to(int rank, const Area& area) {
    grid.for_each(area, [&](const TileGrid::Tile& tile) { (*this)[tile].holder = rank; });
  }

  const std::shared_ptr<Ranks> ranks;
  /// It ends sooner on a rank that has no tasks for it.
  const std::weak_ptr<Storage> storage;
  const detail::Layout layout;
  const TileGrid grid;
  /// On this rank its memory is from `reserve_sparse`.
  const bool is_sparse;
  /// Its key in `Ranks::matrices`, or zero for workspace.
  std::int64_t number = 0;
  /// Of an operation that wrote it. The ranks' accounts of its tiles may then differ.
  std::exception_ptr failure;

 private:
  std::vector<TileState> tiles_;
};

/// A matrix that takes memory only where this rank writes it or receives it. It sends nothing.
Block make_distributed(const std::shared_ptr<Ranks>& ranks, const detail::Layout& layout);
/// The same over memory that this rank has for all of it.
Block wrap_distributed(const std::shared_ptr<Ranks>& ranks, const detail::Layout& layout, Buffer elements,
                       Index ld);

/// Null for a matrix of one process.
inline Directory* directory_of(const Block& block) {
  return block.storage ? block.storage->directory.get() : nullptr;
}

}  // namespace eigentile::runtime
