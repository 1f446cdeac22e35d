// The memory that tasks take on one GPU: scratch, and replicas of matrices that live elsewhere. All of
// it can be had back, by waiting or by eviction.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <eigentile/detail/buffer.hpp>
#include <memory>
#include <mutex>
#include <vector>
#include "runtime/gpu/bus.hpp"
#include "runtime/gpu/ticket.hpp"
#include "runtime/memory/stream_order.hpp"

namespace eigentile::runtime {

class GpuQueue;
struct Resident;

/// A matrix, as eviction sees it.
class ResidentOwner {
 public:
  /// Sends to the host what is current nowhere else, and forgets the replica.
  virtual void evict(Resident& replica, Traffic& traffic) = 0;

 protected:
  ~ResidentOwner() = default;
};

/// A replica, as eviction sees it.
struct Resident {
  const detail::Buffer elements;

  // These are touched only by the thread that queues tasks on its GPU.
  /// Empty if it cannot be evicted, or has been.
  std::weak_ptr<ResidentOwner> owner{};
  Tickets users{};
  std::uint64_t last_used = 0;
};

/// But for `empty`, it is for the thread that queues a task on the GPU, so no other is then half queued
/// there. That thread must hold no matrix's lock while it allocates, and nothing of this memory but
/// `queue.held`.
class Residents {
 public:
  /// If there is no memory, the replicas that have gone unused for longest make room.
  detail::Buffer allocate_by_eviction(const GpuQueue& queue, std::size_t bytes,
                                      StreamOrder order = StreamOrder::none);
  /// The same, for memory that counts as theirs.
  detail::Buffer allocate(const GpuQueue& queue, std::size_t bytes);
  void add(const std::shared_ptr<Resident>& replica);
  bool empty();

 private:
  bool evict_one(const GpuQueue& queue);

  std::vector<std::weak_ptr<Resident>> replicas_;

  /// Guards what follows.
  std::mutex mutex_;
  std::condition_variable freed_;
  std::size_t buffers_ = 0;
};

}  // namespace eigentile::runtime
