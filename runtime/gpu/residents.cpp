#include "runtime/gpu/residents.hpp"

#include <eigentile/error.hpp>

#include "runtime/cores/inside_task.hpp"
#include "runtime/data/storage.hpp"

namespace eigentile::runtime {

Buffer Residents::allocate_by_eviction(const GpuQueue& queue, std::size_t bytes) {
  for (;;) {
    try {
      return allocate_on(queue.gpu(), bytes, queue.memory_limit);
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
  return allocate_on(queue.gpu(), bytes);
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

void Residents::add(const std::shared_ptr<Replica>& replica) {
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
  std::shared_ptr<Replica> oldest;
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

Buffer reserve_on(Gpu& gpu, std::size_t bytes) {
  try {
    return MemoryPool::reserve(allocate_on(gpu, bytes));
  } catch (const OutOfMemory&) {
    if (gpu.residents().empty() || DrivingGpu::on_this_thread()) throw;
  }
  // Only a task may evict.
  Buffer memory;
  std::exception_ptr failure;
  Ticket ticket;
  const auto evict = [&](GpuQueue& queue) {
    ticket = queue.ticket();
    try {
      memory = gpu.residents().allocate_by_eviction(queue, bytes);
    } catch (...) {
      failure = std::current_exception();
    }
  };
  gpu.enqueue({.queue = evict, .ended = [](const GpuTimes&, const std::exception_ptr&) {}});
  wait_for(ticket);
  if (failure) std::rethrow_exception(failure);
  return MemoryPool::reserve(std::move(memory));
}

}  // namespace eigentile::runtime
