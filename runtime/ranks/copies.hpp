// The parts of other ranks' tiles that one rank has received during an operation. Every rank keeps this
// account for all ranks, so that a holder knows what to send.
#pragma once

#include <list>
#include <map>

#include "runtime/ranks/directory.hpp"

namespace eigentile::runtime {

class Copies {
 public:
  struct Copy {
    std::shared_ptr<Directory> directory;
    TileGrid::Tile tile;
    /// What it has of that version of the tile.
    Area valid{};
    std::int64_t version = -1;
    /// What takes memory, stale or not.
    Area resident{};
    Index last_task = 0;
  };

  /// What an area takes in whole pages. Their size is fixed here, as all ranks must count alike.
  static std::size_t footprint(const Directory& directory, const Area& area) {
    constexpr Index page = 4096;
    const auto size = static_cast<Index>(directory.layout.element_size);
    const Index column = std::max(area.rows.size() * size, std::min(page, directory.layout.rows * size));
    return area.empty() ? 0 : static_cast<std::size_t>(column * area.cols.size());
  }

  /// Null if there is none.
  const Copy* find(const Directory& directory, const TileGrid::Tile& tile) const {
    const auto found = by_tile_.find(key_of(directory, tile));
    return found == by_tile_.end() ? nullptr : &*found->second;
  }

  /// Adds it as the one that was used last, in the place of any other of its tile.
  void put(Copy copy) {
    erase(*copy.directory, copy.tile);
    bytes_ += footprint(*copy.directory, copy.resident);
    const Key key = key_of(*copy.directory, copy.tile);
    by_tile_[key] = by_age_.insert(by_age_.end(), std::move(copy));
  }

  void erase(const Directory& directory, const TileGrid::Tile& tile) {
    const auto entry = by_tile_.extract(key_of(directory, tile));
    if (!entry) return;
    bytes_ -= footprint(directory, entry.mapped()->resident);
    by_age_.erase(entry.mapped());
  }

  /// Removes and returns the oldest, if they take more than `capacity` and it was used before `task`.
  std::optional<Copy> evict(std::size_t capacity, Index task) {
    if (by_age_.empty() || (bytes_ <= capacity && capacity > 0) || by_age_.front().last_task >= task)
      return std::nullopt;
    Copy oldest = by_age_.front();
    erase(*oldest.directory, oldest.tile);
    return oldest;
  }

 private:
  using Key = std::pair<const Directory*, std::size_t>;
  static Key key_of(const Directory& directory, const TileGrid::Tile& tile) {
    return {&directory, directory.grid.number_of(tile)};
  }

  std::list<Copy> by_age_;
  std::map<Key, std::list<Copy>::iterator> by_tile_;
  std::size_t bytes_ = 0;
};

}  // namespace eigentile::runtime
