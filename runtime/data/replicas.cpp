#include "runtime/data/replicas.hpp"

#include <algorithm>
#include <atomic>
#include <concepts>
#include <eigentile/error.hpp>

#include "runtime/data/storage.hpp"
#include "runtime/trace/trace.hpp"

namespace eigentile::runtime {
namespace {

detail::Layout with_real_tiling(detail::Layout layout) {
  if (layout.tiling.rows < 0 || layout.tiling.cols < 0)
    throw InvalidArgument("a tile size cannot be negative");
  const auto resolve = [](Index tile, Index extent) {
    return std::max<Index>(1, tile == 0 ? extent : std::min(tile, extent));
  };
  layout.tiling = {resolve(layout.tiling.rows, layout.rows), resolve(layout.tiling.cols, layout.cols)};
  return layout;
}

/// A tile that is only partly overwritten keeps the rest.
bool needs_old_values(const Area& area, Mode mode, const TileGrid::Tile& tile) {
  return mode != Mode::out || !area.contains(tile.area);
}

/// Joins the copies of adjacent tiles, since a copy's cost is mostly that of starting it.
template <std::invocable<Replica&, const Area&> Issue>
class JoinedCopies {
 public:
  explicit JoinedCopies(Issue issue) : issue_(std::move(issue)) {}

  void add(Replica& source, const Area& area) {
    if (&source == source_ && (area_ | area).size() == area_.size() + area.size()) {
      area_ = area_ | area;
      return;
    }
    flush();
    source_ = &source;
    area_ = area;
  }
  /// False if there has been no copy.
  bool flush() {
    if (source_ == nullptr) return false;
    issue_(*std::exchange(source_, nullptr), area_);
    return true;
  }

 private:
  Issue issue_;
  Replica* source_ = nullptr;
  Area area_;
};

Traffic copy_now(const StridedCopy& copy) {
  Gpu& gpu = copy.target.gpu != nullptr ? *copy.target.gpu : *copy.source.gpu;
  const Clock::time_point start = Clock::now();
  gpu.copy_now(copy);
  const Traffic moved{copy.bytes * copy.count, seconds_since(start)};
  if (copy.target.gpu != nullptr) return moved;
  gpu.bus().record(Route::to_host, moved);
  trace::download(start, moved);
  return moved;
}

void note_use(Replica& replica, GpuQueue& queue) {
  static std::atomic<std::uint64_t> uses = 0;
  if (replica.owner.expired()) return;
  replica.last_used = ++uses;
  queue.hold(replica.elements);
  replica.users.add(queue.ticket());
}

}  // namespace

Replicas::Replicas(const detail::Layout& layout, Buffer elements, Index ld, bool has_values)
    : layout_(with_real_tiling(layout)),
      tiles_({{0, layout_.rows}, {0, layout_.cols}}, layout_.tiling),
      last_writers_(tiles_.count()) {
  if (layout_.device.is_gpu()) {
    Gpu* gpu = &start_gpu(layout_.device.ordinal());
    on_gpus_.push_back(std::make_shared<Replica>(tiles_, layout_.element_size, gpu, std::move(elements), ld));
    own_ = on_gpus_[0].get();
  } else if (elements) {
    own_ = &host_.emplace(tiles_, layout_.element_size, nullptr, std::move(elements), ld);
  }
  if (!has_values || own_ == nullptr) return;
  std::ranges::fill(last_writers_, own_);
  tiles_.for_each(tiles_.area(), [&](const Tile& tile) { own_->state(tile).current = true; });
}

Replica& Replicas::host() {
  if (host_) return *host_;
  return host_.emplace(tiles_, layout_.element_size, nullptr,
                       detail::allocate(Device::host(), layout_.rows, layout_.cols, layout_.element_size),
                       layout_.rows);
}

std::shared_ptr<Replica> Replicas::smallest_holding(const Area& area, const Gpu& gpu) const {
  const std::shared_ptr<Replica>* best = nullptr;
  for (const auto& replica : on_gpus_) {
    if (replica->gpu != &gpu || !replica->grid.area().contains(area)) continue;
    if (best == nullptr || replica->bytes() < (*best)->bytes()) best = &replica;
  }
  return best != nullptr ? *best : nullptr;
}

Replica* Replicas::current_on(const Gpu& gpu, const Tile& tile) const {
  const auto found = std::ranges::find_if(on_gpus_, [&](const auto& replica) {
    return replica->gpu == &gpu && replica->grid.area().contains(tile.area) && replica->state(tile).current;
  });
  return found != on_gpus_.end() ? found->get() : nullptr;
}

void Replicas::mark_written(Replica& written, const Area& area) {
  const Area tiles = tiles_.rounded(area);
  const auto mark = [&](Replica& replica) {
    replica.grid.for_each(tiles,
                          [&](const Tile& tile) { replica.state(tile).current = &replica == &written; });
  };
  tiles_.for_each(tiles, [&](const Tile& tile) { last_writer(tile) = &written; });
  if (host_) mark(*host_);
  // A window with nothing current goes, so that its next copy need not wait for its readers.
  std::erase_if(on_gpus_, [&](const auto& replica) {
    if ((replica->grid.area() & tiles).empty()) return false;
    mark(*replica);
    return !replica->grid.area().contains(tiles_.area()) && !replica->has_current_tile();
  });
}

void Replicas::refresh_now(Replica& target, const Area& area, Mode mode, Traffic& traffic) {
  const auto is_stale = [&](const Tile& tile) {
    return last_writer(tile) != nullptr && !target.state(tile).current && needs_old_values(area, mode, tile);
  };
  const auto wait_for_users = [&](const Tile& tile) {
    wait_for(target.state(tile).write);
    target.state(tile).reads.for_each(wait_for);
  };
  JoinedCopies copies([&](Replica& source, const Area& part) {
    tiles_.for_each(part, [&](const Tile& tile) {
      wait_for(source.state(tile).write);
      wait_for_users(tile);
    });
    traffic += copy_now(target.copy_from(source, part));
  });
  tiles_.for_each(area, [&](const Tile& tile) {
    if (is_stale(tile)) {
      copies.add(*last_writer(tile), tile.area);
    } else if (mode != Mode::in) {
      wait_for_users(tile);
    }
  });
  if (!copies.flush()) return;
  tiles_.for_each(area, [&](const Tile& tile) { target.state(tile).current |= is_stale(tile); });
}

Address Replicas::acquire_on_host(const Area& area, Mode mode, Traffic& traffic) {
  const std::lock_guard lock(mutex_);
  refresh_now(host(), area, mode, traffic);
  if (mode != Mode::in) mark_written(*host_, area);
  return host_->address(area.rows.begin, area.cols.begin);
}

Buffer Replicas::fetch(const Area& area, Traffic& traffic) {
  std::unique_lock lock(mutex_);
  Replica& own = layout_.device.is_gpu() ? *on_gpus_[0] : host();
  refresh_now(own, area, Mode::in, traffic);
  // A tile counts as current once a reader's copy is queued. That task may need the lock to be queued in
  // full.
  Tickets arrivals;
  tiles_.for_each(area, [&](const Tile& tile) {
    if (const Ticket write = own.state(tile).write; write.gpu != nullptr) arrivals.add(write);
  });
  lock.unlock();
  arrivals.for_each(wait_for);
  return own.elements;
}

void Replicas::evict(Resident& resident, Traffic& traffic) {
  auto& replica = static_cast<Replica&>(resident);
  const std::lock_guard lock(mutex_);
  const auto position = std::ranges::find(on_gpus_, &replica, &std::shared_ptr<Replica>::get);
  if (position == on_gpus_.end()) return;
  JoinedCopies copies(
      [&](const Replica&, const Area& part) { refresh_now(host(), part, Mode::in, traffic); });
  replica.grid.for_each(tiles_.area(), [&](const Tile& tile) {
    if (last_writer(tile) == &replica) copies.add(replica, tile.area);
  });
  copies.flush();
  if (host_) std::ranges::replace(last_writers_, &replica, &*host_);
  on_gpus_.erase(position);
}

void Replicas::refresh(Replica& target, const Area& area, Mode mode, GpuQueue& queue, Traffic& traffic) {
  const auto is_stale = [&](const Tile& tile) {
    return !target.state(tile).current && last_writer(tile) != nullptr && needs_old_values(area, mode, tile);
  };
  JoinedCopies copies([&](const Replica& source, const Area& part) {
    const StridedCopy copy = target.copy_from(source, part);
    const std::size_t bytes = copy.bytes * copy.count;
    queue.receive(copy, source.gpu != nullptr ? source.elements : nullptr);
    traffic += {.bytes = bytes,
                .pinned_bytes = source.gpu == nullptr && is_pinned(queue.gpu()) ? bytes : 0,
                .bytes_from_gpus = source.gpu != nullptr ? bytes : 0};
  });
  target.grid.for_each(area, [&](const Tile& tile) {
    if (!is_stale(tile)) return;
    // Not another GPU's copy of the last writer: the task that makes it may be only half queued.
    Replica* nearby = current_on(queue.gpu(), tile);
    Replica& source = nearby != nullptr ? *nearby : *last_writer(tile);
    Replica::State& state = target.state(tile);
    queue.copy_after(source.state(tile).write);
    queue.copy_after(state.write);
    state.reads.for_each([&](Ticket reader) { queue.copy_after(reader); });
    source.state(tile).reads.add(queue.ticket());
    state.write = queue.ticket();
    copies.add(source, tile.area);
  });
  if (!copies.flush()) return;
  // Last, as a copy may fail.
  target.grid.for_each(area, [&](const Tile& tile) { target.state(tile).current |= is_stale(tile); });
}

Address Replicas::acquire_on_gpu(const Access& access, const Area& wanted, GpuQueue& queue,
                                 Traffic& traffic) {
  Gpu& gpu = queue.gpu();
  const Area whole_tiles = tiles_.rounded(wanted);
  const Area& needed = access.mode == Mode::in ? wanted : whole_tiles;
  std::unique_lock lock(mutex_);
  std::shared_ptr<Replica> replica = smallest_holding(needed, gpu);
  if (!replica) {
    lock.unlock();
    // Whole tiles serve a later write too, but a narrow read should not pay for them.
    const Area& window = whole_tiles.size() <= needed.size() + needed.size() / 2 ? whole_tiles : needed;
    const std::size_t bytes = static_cast<std::size_t>(window.size()) * layout_.element_size;
    replica = std::make_shared<Replica>(TileGrid(window, tiles_.tiling()), layout_.element_size, &gpu,
                                        gpu.residents().allocate(queue, bytes), window.rows.size());
    replica->owner = access.block.storage;
    if (keeps_windows_) gpu.residents().add(replica);
    lock.lock();
    if (keeps_windows_) on_gpus_.push_back(replica);
  }
  note_use(*replica, queue);

  const Area area = Area::of(access.block);
  refresh(*replica, area, access.mode, queue, traffic);
  replica->grid.for_each(area, [&](const Tile& tile) {
    Replica::State& state = replica->state(tile);
    queue.wait_for(state.write);
    if (access.mode == Mode::in) {
      state.reads.add(queue.ticket());
      return;
    }
    state.reads.for_each([&](Ticket reader) { queue.wait_for(reader); });
    state.write = queue.ticket();
  });
  if (access.mode != Mode::in) mark_written(*replica, area);
  return replica->address(area.rows.begin, area.cols.begin);
}

bool Replicas::is_pinned(Gpu& gpu) {
  if (!pinned_) pinned_ = gpu.is_pinned(host().elements.get());
  return *pinned_;
}

Replicas::MissingBytes Replicas::missing_bytes(const Area& area, Mode mode, Gpu& gpu) {
  const std::lock_guard lock(mutex_);
  MissingBytes missing;
  tiles_.for_each(area, [&](const Tile& tile) {
    if (last_writer(tile) == nullptr || !needs_old_values(area, mode, tile)) return;
    const double bytes = static_cast<double>(tile.area.size()) * static_cast<double>(layout_.element_size);
    if (!host_ || !host_->state(tile).current) {
      missing.on_host += bytes;
    } else if (last_writer(tile)->gpu == nullptr && current_on(gpu, tile) == nullptr) {
      (is_pinned(gpu) ? missing.pinned_on_gpu : missing.pageable_on_gpu) += bytes;
    }
  });
  return missing;
}

}  // namespace eigentile::runtime
