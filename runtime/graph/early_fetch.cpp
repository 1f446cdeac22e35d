#include "runtime/graph/early_fetch.hpp"

#include "runtime/data/storage.hpp"

namespace eigentile::runtime {

void EarlyFetch::add_result(const detail::StoragePtr& result) {
  const std::size_t first_tile = tiles_.size();
  result->tiles().for_each(result->tiles().area(), [&](const TileGrid::Tile& tile) {
    tiles_.push_back({results_.size(), tile.area.rows, tile.area.cols});
  });
  ready_.reserve(tiles_.capacity());
  results_.push_back({result, first_tile});
}

void EarlyFetch::task_submitted(Task& task) {
  for (const Result& result : results_) {
    for (const Access& access : task.body->accesses) {
      const detail::StoragePtr& storage = access.block.storage;
      if (access.mode == Mode::in || is_empty(access)) continue;
      if (storage.owner_before(result.storage) || result.storage.owner_before(storage)) continue;
      storage->tiles().for_each(Area::of(access.block), [&](const TileGrid::Tile& tile) {
        task.result_tiles.push_back(result.first_tile + storage->tiles().number_of(tile));
      });
    }
  }
  for (const std::size_t tile : task.result_tiles) ++tiles_[tile].pending_writes;
}

bool EarlyFetch::task_ended(const Task& task) {
  const std::size_t before = ready_.size();
  for (const std::size_t tile : task.result_tiles) {
    TileState& state = tiles_[tile];
    if (--state.pending_writes == 0 && task.gpu != nullptr && !std::exchange(state.listed, true))
      ready_.push_back(tile);
  }
  return ready_.size() > before;
}

std::optional<detail::Block> EarlyFetch::take() {
  while (!ready_.empty()) {
    TileState& tile = tiles_[ready_.back()];
    ready_.pop_back();
    tile.listed = false;
    // It may have been listed before a later write was submitted.
    if (tile.pending_writes > 0) continue;
    if (auto storage = results_[tile.result].storage.lock()) {
      return Block{std::move(storage), tile.rows.begin, tile.cols.begin, tile.rows.size(), tile.cols.size()};
    }
  }
  return std::nullopt;
}

}  // namespace eigentile::runtime
