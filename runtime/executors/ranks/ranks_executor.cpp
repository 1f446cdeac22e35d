#include "runtime/executors/ranks/ranks_executor.hpp"

#include "runtime/executors/ranks/transfers.hpp"
#include "runtime/place/gpu_plan.hpp"
#include "runtime/ranks/copies.hpp"

namespace eigentile::runtime {
namespace {

using Tile = TileGrid::Tile;

/// Pieces of a rectangle travel side by side, and each is far below MPI's limit.
constexpr Index most_message_bytes = Index{4} << 20;
/// Such a tile goes whole, as the next task is likely to want the rest.
constexpr Index small_tile_bytes = Index{32} << 10;
/// A rank keeps room for so many columns of others, and as many again may be on their way.
constexpr Index columns_kept = 512;
constexpr std::size_t least_bytes_kept = std::size_t{8} << 20;

Block block_at(const std::shared_ptr<Storage>& storage, const Area& area) {
  return {storage, area.rows.begin, area.cols.begin, area.rows.size(), area.cols.size()};
}

class RanksExecutor final : public Executor {
 public:
  RanksExecutor(Round& round, std::unique_ptr<Executor> local)
      : round_(round.shared_from_this()),
        self_(round.ranks()->rank()),
        local_(std::move(local)),
        copies_(round.ranks()->size()) {}

  Block make_workspace(detail::Layout layout) override { return make_distributed(round_->ranks(), layout); }

  bool has_room(bool /*for_first_task*/) override {
    return local_->has_room(false) && round_->has_fewer_bytes_than(capacity_);
  }
  bool wait_for_room(bool /*for_first_task*/) override {
    return local_->wait_for_room(false) &&
           round_->has_fewer_bytes_than(capacity_, std::chrono::milliseconds(100));
  }
  void submit(std::unique_ptr<Task> task) noexcept override { local_->submit(std::move(task)); }
  void enter(Task& task, bool alone) noexcept override { local_->enter(task, alone); }
  void leave(const Task& task, bool alone) noexcept override { local_->leave(task, alone); }

  bool takes(Graph& graph, const detail::TaskBody& body) override {
    for (const Access& access : body.accesses) admit(graph, access);
    round_->witness(body);
    if (graph.has_failed()) return false;
    const int runner = runner_of(body);
    ++task_;
    for (const Access& access : body.accesses) {
      if (access.mode == Mode::in) continue;
      for_tiles(access.block, [&](const Tile& tile) { bring_to_write(graph, runner, body, access, tile); });
    }
    for (const Access& access : body.accesses) {
      if (access.mode != Mode::in) continue;
      for_tiles(access.block, [&](const Tile& tile) {
        bring(graph, runner, access.block, tile, needed(body, access, tile));
      });
    }
    make_room(graph, runner);
    return runner == self_;
  }

  void replicate(Graph& graph, const Block& block) override {
    admit(graph, {block});
    ++task_;
    for_tiles(block, [&](const Tile& tile) {
      for (int rank = 0; rank < std::ssize(copies_) && !graph.has_failed(); ++rank)
        bring(graph, rank, block, tile, tile.area & Area::of(block));
    });
  }

  /// When no task is in flight. It also lets go of the round, as results keep their graph.
  void drop_copies() {
    while (const auto copy = copies_[self_].evict(0, task_ + 1)) {
      if (const auto block = releasable(*copy)) release_now(*block);
    }
    copies_.clear();
    round_.reset();
  }

 private:
  static void for_tiles(const Block& block, const auto& visit) {
    if (block.rows > 0 && block.cols > 0) block.storage->tiles().for_each(Area::of(block), visit);
  }

  void admit(Graph& graph, const Access& access) {
    if (is_empty(access)) return;
    const Directory* directory = directory_of(access.block);
    if (directory == nullptr || directory->ranks != round_->ranks())
      throw InvalidArgument(
          "the matrices of an operation must all be distributed over one communicator, or none");
    if (directory->failure) graph.fail(directory->failure);
    const auto& [rows, cols, size, tiling, device] = directory->layout;
    const Index columns =
        std::min(cols, tiling.cols < cols ? std::max(columns_kept, 2 * tiling.cols) : columns_kept);
    capacity_ = std::max(capacity_, static_cast<std::size_t>(rows * columns) * size);
  }

  /// A task that writes nothing goes to its first tile.
  int runner_of(const detail::TaskBody& body) const {
    const auto writes = [](const Access& access) { return access.mode != Mode::in && !is_empty(access); };
    const auto read = std::ranges::find_if_not(body.accesses, is_empty);
    if (read == body.accesses.end() || std::ranges::any_of(body.accesses, writes))
      return static_cast<int>(owner_of(body, copies_.size()));
    int holder = Directory::nobody;
    for_tiles(read->block.block({0, 1}, {0, 1}),
              [&](const Tile& tile) { holder = (*directory_of(read->block))[tile].holder; });
    return std::max(holder, 0);
  }

  /// One rectangle for all that a task reads of a tile.
  static Area needed(const detail::TaskBody& body, const Access& access, const Tile& tile) {
    if (tile.area.size() * static_cast<Index>(access.block.storage->layout().element_size) <=
        small_tile_bytes)
      return tile.area;
    Area area = tile.area & Area::of(access.block);
    for (const Access& other : body.accesses) {
      const Area part = tile.area & Area::of(other.block);
      if (other.block.storage == access.block.storage && !part.empty()) area = area | part;
    }
    return area;
  }

  void bring(Graph& graph, int rank, const Block& block, const Tile& tile, const Area& area) {
    const std::shared_ptr<Directory>& directory = block.storage->directory;
    const auto [holder, version] = (*directory)[tile];
    if (holder == rank || holder == Directory::nobody) return;
    const Copies::Copy* old = copies_[rank].find(*directory, tile);
    Copies::Copy copy = old != nullptr ? *old : Copies::Copy{directory, tile, {}, -1, area};
    copy.last_task = task_;
    if (copy.version != version || !copy.valid.contains(area)) {
      const Area both = copy.resident | area;
      const bool is_mostly_stale =
          Copies::footprint(*directory, both) > 2 * Copies::footprint(*directory, area);
      if (is_mostly_stale && rank == self_) release(graph, copy);
      copy.resident = is_mostly_stale ? area : both;
      copy.valid = area;
      copy.version = version;
      transfer(graph, block.storage, area, holder, rank);
    }
    copies_[rank].put(std::move(copy));
  }

  void bring_to_write(Graph& graph, int rank, const detail::TaskBody& body, const Access& access,
                      const Tile& tile) {
    const std::shared_ptr<Directory>& directory = access.block.storage->directory;
    const auto reads_it = [&](const Access& other) {
      return other.mode != Mode::out && other.block.storage == access.block.storage &&
             !(tile.area & Area::of(other.block)).empty();
    };
    if (!Area::of(access.block).contains(tile.area) || std::ranges::any_of(body.accesses, reads_it))
      bring(graph, rank, access.block, tile, tile.area);
    Directory::TileState& state = (*directory)[tile];
    const int before = std::exchange(state.holder, rank);
    ++state.version;
    if (before == rank) return;
    copies_[rank].erase(*directory, tile);
    if (before == Directory::nobody) return;
    copies_[before].put({directory, tile, {}, -1, tile.area, task_});
    make_room(graph, before);
  }

  void transfer(Graph& graph, const std::shared_ptr<Storage>& storage, const Area& area, int from, int to) {
    if (from != self_ && to != self_) return;
    const Index entries = most_message_bytes / static_cast<Index>(storage->layout().element_size);
    const Index width = std::max<Index>(entries / area.rows.size(), 1);
    TileGrid({{0, area.rows.size()}, {0, area.cols.size()}}, {entries, width})
        .for_each({{0, area.rows.size()}, {0, area.cols.size()}}, [&](const Tile& piece) {
          const Block block = block_at(storage, area).block(piece.area.rows, piece.area.cols);
          graph.wait_for_room();
          from == self_ ? submit_send(graph, *round_, block, to)
                        : submit_receive(graph, *round_, block, from);
        });
  }

  void make_room(Graph& graph, int rank) {
    while (const auto copy = copies_[rank].evict(capacity_, task_)) {
      if (rank == self_) release(graph, *copy);
    }
  }

  void release(Graph& graph, const Copies::Copy& copy) {
    if (const auto block = releasable(copy))
      submit_release(graph, *round_, *block, Copies::footprint(*copy.directory, copy.resident));
  }

  /// Its tile, with those above and below of which this rank has nothing: a page may span several.
  std::optional<Block> releasable(const Copies::Copy& copy) const {
    Directory& directory = *copy.directory;
    const std::shared_ptr<Storage> storage = directory.storage.lock();
    if (!storage || !directory.is_sparse) return std::nullopt;
    Range rows{0, directory.layout.rows};
    directory.grid.for_each({rows, copy.tile.area.cols}, [&](const Tile& tile) {
      if (tile.i == copy.tile.i ||
          (directory[tile].holder != self_ && copies_[self_].find(directory, tile) == nullptr))
        return;
      if (tile.i < copy.tile.i) rows.begin = tile.area.rows.end;
      if (tile.i > copy.tile.i) rows.end = std::min(rows.end, tile.area.rows.begin);
    });
    return block_at(storage, {rows, copy.tile.area.cols});
  }

  std::shared_ptr<Round> round_;
  const int self_;
  const std::unique_ptr<Executor> local_;
  std::vector<Copies> copies_;
  std::size_t capacity_ = least_bytes_kept;
  Index task_ = 0;
};

}  // namespace

std::shared_ptr<Graph> start_on_ranks(
    std::string name, const Call& call, Placement placement,
    const std::function<std::unique_ptr<Executor>(const Placement&)>& make_local) {
  Round& round = *call.round;
  placement.ranks = {round.ranks()->size(), placement.cores, true};
  round.offer({placement.gpu_first ? 1 : 0, placement.cores});
  round.begin();
  for (int rank = 0; rank < placement.ranks.count; ++rank) {
    const auto last = round.offer_of(rank).rbegin();
    placement.ranks.cores = std::min(placement.ranks.cores, last[0]);
    placement.ranks.gpu_first &= last[1] != 0;
  }
  auto executor = std::make_unique<RanksExecutor>(round, make_local(placement));
  RanksExecutor& kept = *executor;
  const auto graph =
      std::make_shared<Graph>(std::move(name), placement, call.execution(), std::move(executor));
  round.attach(graph);
  round.on_idle = [&kept] { kept.drop_copies(); };
  return graph;
}

}  // namespace eigentile::runtime
