// The memory that tasks take on one GPU: scratch, and replicas of matrices that live elsewhere. All of
// it can be had back, by waiting or by eviction.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <eigentile/detail/buffer.hpp>
#include <memory>
#include <mutex>
#include <vector>

namespace eigentile::runtime {

class GpuQueue;
class Replica;

/// But for `empty`, it is for the thread that queues a task on the GPU, so no other is then half queued
/// there. That thread must hold no matrix's lock while it allocates, and nothing of this memory but
/// `queue.held`.
class Residents {
 public:
  /// If there is no memory, the replicas that have gone unused for longest make room.
  detail::Buffer allocate_by_eviction(const GpuQueue& queue, std::size_t bytes);
  /// The same, for memory that counts as theirs.
  detail::Buffer allocate(const GpuQueue& queue, std::size_t bytes);
  void add(const std::shared_ptr<Replica>& replica);
  bool empty();

 private:
  bool evict_one(const GpuQueue& queue);

  std::vector<std::weak_ptr<Replica>> replicas_;

  /// Guards what follows.
  std::mutex mutex_;
  std::condition_variable freed_;
  std::size_t buffers_ = 0;
};

}  // namespace eigentile::runtime
