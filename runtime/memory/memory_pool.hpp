// Memory of one kind, with a bounded cache of freed blocks.
#pragma once

#include <atomic>
#include <cstddef>
#include <eigentile/detail/buffer.hpp>
#include <eigentile/memory.hpp>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "runtime/memory/stream_order.hpp"
#include "runtime/os/fork.hpp"

namespace eigentile::runtime {

using detail::Buffer;

struct MemorySource {
  /// Null if there is none.
  std::function<void*(std::size_t bytes)> allocate;
  std::function<void(void* memory, std::size_t bytes)> release;
  /// For the error, if it is known.
  std::function<std::size_t()> bytes_free{};
};

/// Buffers call back into their pool, so a pool is never destroyed.
class MemoryPool {
 public:
  static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

  MemoryPool(std::string name, MemorySource source, std::size_t cache_limit);

  /// What a request takes. There are few such sizes, so that blocks are reused, and at most an eighth is
  /// wasted.
  static std::size_t size_class(std::size_t bytes);

  /// Throws OutOfMemory if the source has none, or the pool would hold more than `limit`. Rather than free
  /// its cache to stay within that, it hands out a block that is up to `slack` too large.
  /// The block is taken and freed in `order`. The source must wait for a block's users before it releases it.
  Buffer allocate(std::size_t bytes, std::size_t limit = unlimited, std::size_t slack = 0,
                  StreamOrder order = StreamOrder::none);
  /// From a source that does its own caching. It is counted all the same.
  Buffer allocate_from(MemorySource source, std::size_t bytes, std::size_t limit);

  /// Counts a buffer that either of those has just returned as one that cannot be evicted.
  static Buffer reserve(Buffer memory);
  /// The bytes of those. One counter, as the difference of two would be wrong while others allocate.
  std::size_t reserved() const { return reserved_; }

  MemoryUsage usage();
  /// Takes no lock.
  std::size_t in_use() const { return in_use_.load(std::memory_order_relaxed); }
  void reset_peak();
  /// Gives back the blocks that have lain longest, until `bytes` remain cached.
  void shrink_cache(std::size_t bytes);

 private:
  struct CachedBlock {
    void* memory;
    std::size_t bytes;
    StreamOrder order = StreamOrder::none;
  };

  /// A buffer's deleter. Without `release`, the block goes to the cache.
  struct Loan {
    MemoryPool* pool;
    std::size_t bytes;
    StreamOrder order = StreamOrder::none;
    std::function<void(void* memory, std::size_t bytes)> release{};
    bool is_reserved = false;

    void operator()(void* memory) const;
  };

  /// The smallest in that range, or a null one.
  CachedBlock take_cached(std::size_t least, std::size_t most, StreamOrder order);
  void* take_new(const MemorySource& source, std::size_t bytes, std::size_t limit);
  void give_back(CachedBlock block);
  /// Needs the mutex.
  CachedBlock take_oldest();

  const std::string name_;
  const MemorySource source_;
  const std::size_t cache_limit_;
  ForkSafeMutex mutex_;
  std::atomic<std::size_t> in_use_ = 0;
  std::atomic<std::size_t> reserved_ = 0;
  std::size_t peak_ = 0;
  std::size_t cached_ = 0;
  /// The most recently freed last. Its capacity is fixed, so that freeing never allocates.
  std::vector<CachedBlock> cache_;
};

MemoryPool& host_pool();

}  // namespace eigentile::runtime
