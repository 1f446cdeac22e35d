// The copies of a tiled matrix, and which of them are current.
//
// A task sees any rectangle as one block, so a replica is a rectangle in one allocation. On its own device
// and on the host that is the whole matrix, and on one GPU with room for it too. Otherwise a GPU holds
// windows: the rectangles that its tasks have asked for. Tiles are the unit of coherence. Each has a last
// writer, the replica that was written last, and a write makes the tile stale in all others.
#pragma once

#include <eigentile/detail/task_body.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/data/replica.hpp"

namespace eigentile::runtime {

using detail::Access;
using detail::Address;
using detail::Mode;

class Replicas : public ResidentOwner {
 public:
  /// `has_values` is false for fresh memory, which need never be transferred. Then, on the host, `elements`
  /// may be null, to be allocated when they are needed.
  Replicas(const detail::Layout& layout, Buffer elements, Index ld, bool has_values);
  Replicas(const Replicas&) = delete;
  Replicas& operator=(const Replicas&) = delete;
  virtual ~Replicas() = default;

  const detail::Layout& layout() const { return layout_; }
  const TileGrid& tiles() const { return tiles_; }

  /// Where an entry lies on the matrix's own device, for tasks that keep to it.
  Address address_on_device(Index row, Index col) const { return own_->address(row, col); }

  /// Both make an area current, sleeping until the GPUs are done with it, and add what they move to
  /// `traffic`.
  Address acquire_on_host(const Area& area, Mode mode, Traffic& traffic);
  Buffer fetch(const Area& area, Traffic& traffic);

  /// For a matrix that is only read, and would be evicted before its next use: each window then lasts for one
  /// task. Call it before any task is submitted.
  void keep_no_windows() { keeps_windows_ = false; }
  /// Makes the block current for the task being queued, which its GPU orders after those that it conflicts
  /// with. It lies in a replica that holds `wanted`, which is allocated if there is none. A task must acquire
  /// what it reads before what it writes. The time of the copies is known only to the GPU.
  Address acquire_on_gpu(const Access& access, const Area& wanted, GpuQueue& queue, Traffic& traffic);

  void evict(Resident& resident, Traffic& traffic) final;

  struct MissingBytes {
    double on_host = 0;
    double pageable_on_gpu = 0;
    double pinned_on_gpu = 0;

    void operator+=(const MissingBytes& more) {
      on_host += more.on_host;
      pageable_on_gpu += more.pageable_on_gpu;
      pinned_on_gpu += more.pinned_on_gpu;
    }
    double upload_seconds(const Bus& bus) const {
      return bus.seconds(Route::from_pageable, pageable_on_gpu) +
             bus.seconds(Route::from_pinned, pinned_on_gpu);
    }
  };
  /// What would have to cross the bus now, for a task on either side.
  MissingBytes missing_bytes(const Area& area, Mode mode, Gpu& gpu);

 private:
  using Tile = TileGrid::Tile;

  // These need the mutex.
  Replica& host();
  Replica*& last_writer(const Tile& tile) { return last_writers_[tiles_.number_of(tile)]; }
  std::shared_ptr<Replica> smallest_holding(const Area& area, const Gpu& gpu) const;
  /// A replica on `gpu` in which that part of the tile is current, or null.
  Replica* current_on(const Gpu& gpu, const Tile& tile) const;
  void refresh_now(Replica& target, const Area& area, Mode mode, Traffic& traffic);
  void refresh(Replica& target, const Area& area, Mode mode, GpuQueue& queue, Traffic& traffic);
  void mark_written(Replica& written, const Area& area);
  bool is_pinned(Gpu& gpu);

  const detail::Layout layout_;
  const TileGrid tiles_;
  bool keeps_windows_ = true;
  /// The replica that the matrix was made with, if any.
  Replica* own_ = nullptr;

  std::mutex mutex_;
  std::optional<Replica> host_;
  /// The matrix's own device is first, if it is a GPU.
  std::vector<std::shared_ptr<Replica>> on_gpus_;
  /// Null before the first write.
  std::vector<Replica*> last_writers_;
  std::optional<bool> pinned_;
};

}  // namespace eigentile::runtime
