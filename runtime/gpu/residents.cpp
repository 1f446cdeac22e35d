#include "runtime/gpu/residents.hpp"

#include <eigentile/error.hpp>
#include "runtime/gpu/allocation.hpp"

namespace eigentile::runtime {

Buffer Residents::allocate_by_eviction(const GpuQueue& queue, std::size_t bytes, StreamOrder order) {
  for (;;) {
    try {
      return allocate_on(queue.gpu(), bytes, queue.memory_limit, order);
    } catch (const OutOfMemory&) {
      if (!evict_one(queue)) break;
    }
  }
  // What this task does not hold is on its way back: from tasks in flight, here or copying from here, or from
  // a matrix that is being destroyed. This task's own sources go first, as their GPU may wait in the same
  // way.
  queue.finish_copies();
  queue.gpu().drain();
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return buffers_ <= queue.held.size(); });
  lock.unlock();
  return allocate_on(queue.gpu(), bytes, MemoryPool::unlimited, order);
}

Buffer Residents::allocate(const GpuQueue& queue, std::size_t bytes) {
  Buffer memory = allocate_by_eviction(queue, bytes);
  {
    const std::lock_guard lock(mutex_);
    ++buffers_;
  }
  void* const address = memory.get();
  return {address, [this, memory = std::move(memory)](void*) mutable {
            memory.reset();
            const std::lock_guard lock(mutex_);
            --buffers_;
            freed_.notify_one();
          }};
}

void Residents::add(const std::shared_ptr<Resident>& replica) {
  if (replicas_.size() == replicas_.capacity()) {
    std::erase_if(replicas_, [](const auto& each) { return each.expired(); });
    replicas_.reserve(2 * replicas_.size());
  }
  replicas_.push_back(replica);
}

bool Residents::empty() {
  const std::lock_guard lock(mutex_);
  return buffers_ == 0;
}

bool Residents::evict_one(const GpuQueue& queue) {
  std::shared_ptr<Resident> oldest;
  for (const auto& each : replicas_) {
    auto replica = each.lock();
    if (!replica || replica->owner.expired() || std::ranges::count(queue.held, replica->elements) > 0)
      continue;
    if (!oldest || replica->last_used < oldest->last_used) oldest = std::move(replica);
  }
  if (!oldest) return false;
  if (const auto owner = oldest->owner.lock()) owner->evict(*oldest, queue.evicted);
  oldest->owner.reset();
  // The host runs ahead of the GPU, so the tasks that hold its memory may be still to come.
  oldest->users.for_each(wait_for);
  return true;
}

}  // namespace eigentile::runtime
