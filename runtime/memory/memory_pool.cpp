#include "runtime/memory/memory_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <eigentile/error.hpp>
#include <new>
#include <optional>
#include <utility>

#include "runtime/os/address_space.hpp"

namespace eigentile::runtime {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t huge_page = std::size_t{2} << 20;
/// Keeps the search of the cache short.
constexpr std::size_t max_cached_blocks = 512;
/// For smaller blocks, asking the kernel for room would take longer than allocating them.
constexpr std::size_t smallest_probed = std::size_t{256} << 10;

bool is_huge(std::size_t bytes) { return bytes >= 2 * huge_page; }
std::align_val_t host_alignment(std::size_t bytes) {
  return std::align_val_t{is_huge(bytes) ? huge_page : alignment};
}

void* allocate_on_host(std::size_t bytes) {
  if (bytes >= smallest_probed && !has_address_space(bytes)) return nullptr;
  void* memory = operator new(bytes, host_alignment(bytes), std::nothrow);
  if (memory != nullptr && is_huge(bytes)) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void release_on_host(void* memory, std::size_t bytes) { operator delete(memory, host_alignment(bytes)); }

}  // namespace

MemoryPool::MemoryPool(std::string name, MemorySource source, std::size_t cache_limit)
    : name_(std::move(name)), source_(std::move(source)), cache_limit_(cache_limit) {
  cache_.reserve(max_cached_blocks);
}

std::size_t MemoryPool::size_class(std::size_t bytes) {
  const std::size_t step = std::clamp(std::bit_floor(bytes) / 8, alignment, huge_page);
  return (std::max(bytes, alignment) + step - 1) / step * step;
}

Buffer MemoryPool::allocate(std::size_t bytes, std::size_t limit, std::size_t slack, StreamOrder order) {
  bytes = size_class(bytes);
  bool is_full = false;
  if (limit != unlimited) {
    shrink_cache(limit - std::min(limit, in_use()));
    const MemoryUsage held = usage();
    is_full = held.in_use + held.cached + bytes > limit;
  }
  CachedBlock block = take_cached(bytes, is_full ? bytes + slack : bytes, order);
  if (block.memory == nullptr) block = {take_new(source_, bytes, limit), bytes};
  return {block.memory, Loan{this, block.bytes, order}};
}

Buffer MemoryPool::allocate_from(MemorySource source, std::size_t bytes, std::size_t limit) {
  bytes = std::max(bytes, alignment);
  void* memory = take_new(source, bytes, limit);
  return {memory, Loan{this, bytes, StreamOrder::none, std::move(source.release)}};
}

void MemoryPool::Loan::operator()(void* memory) const {
  if (is_reserved) pool->reserved_ -= bytes;
  if (!release) return pool->give_back({memory, bytes, order});
  release(memory, bytes);
  pool->in_use_ -= bytes;
}

Buffer MemoryPool::reserve(Buffer memory) {
  Loan& loan = *std::get_deleter<Loan>(memory);
  loan.is_reserved = true;
  loan.pool->reserved_ += loan.bytes;
  return memory;
}

MemoryPool::CachedBlock MemoryPool::take_cached(std::size_t least, std::size_t most, StreamOrder order) {
  const std::lock_guard lock(mutex_);
  auto best = cache_.rend();
  for (auto each = cache_.rbegin(); each != cache_.rend() && least <= most; ++each) {
    if (each->bytes < least || each->bytes > most || !may_reuse(each->order, order)) continue;
    best = each;
    most = each->bytes - 1;
  }
  if (best == cache_.rend()) return {};
  const CachedBlock block = *best;
  cache_.erase(std::next(best).base());
  cached_ -= block.bytes;
  in_use_ += block.bytes;
  peak_ = std::max(peak_, in_use_.load());
  return block;
}

void* MemoryPool::take_new(const MemorySource& source, std::size_t bytes, std::size_t limit) {
  const auto failure = [&](std::size_t in_use, const std::string& why) {
    return OutOfMemory("cannot allocate " + std::to_string(bytes) + " bytes of " + name_ + " beside the " +
                       std::to_string(in_use) + " in use: " + why);
  };
  std::size_t in_use = 0;
  {
    const std::lock_guard lock(mutex_);
    in_use = in_use_;
    if (bytes > limit - std::min(limit, in_use)) {
      throw failure(in_use, "EIGENTILE_GPU_MEMORY allows " + std::to_string(limit) + ", so " +
                                std::to_string(limit - std::min(limit, in_use)) + " are free");
    }
    in_use_ += bytes;
  }
  try {
    shrink_cache(limit - in_use - bytes);
    void* memory = source.allocate(bytes);
    if (memory == nullptr) {
      shrink_cache(0);
      memory = source.allocate(bytes);
    }
    if (memory == nullptr) {
      throw failure(in_use, source.bytes_free ? std::to_string(source.bytes_free()) + " are free"
                                              : "not enough is free");
    }
    const std::lock_guard lock(mutex_);
    peak_ = std::max(peak_, in_use_.load());
    return memory;
  } catch (...) {
    in_use_ -= bytes;
    throw;
  }
}

void MemoryPool::give_back(CachedBlock block) {
  std::unique_lock lock(mutex_);
  in_use_ -= block.bytes;
  // A block that would push out all the others goes itself.
  std::optional<CachedBlock> surplus = block;
  if (block.bytes <= cache_limit_) {
    surplus = cache_.size() == max_cached_blocks ? std::optional(take_oldest()) : std::nullopt;
    cache_.push_back(block);
    cached_ += block.bytes;
  }
  const bool over_limit = cached_ > cache_limit_;
  lock.unlock();
  if (surplus) source_.release(surplus->memory, surplus->bytes);
  if (over_limit) shrink_cache(cache_limit_);
}

MemoryPool::CachedBlock MemoryPool::take_oldest() {
  const CachedBlock oldest = cache_.front();
  cache_.erase(cache_.begin());
  cached_ -= oldest.bytes;
  return oldest;
}

void MemoryPool::shrink_cache(std::size_t bytes) {
  for (std::unique_lock lock(mutex_); cached_ > bytes; lock.lock()) {
    const CachedBlock oldest = take_oldest();
    lock.unlock();
    source_.release(oldest.memory, oldest.bytes);
  }
}

MemoryUsage MemoryPool::usage() {
  const std::lock_guard lock(mutex_);
  return {in_use(), peak_, cached_};
}

void MemoryPool::reset_peak() {
  const std::lock_guard lock(mutex_);
  peak_ = in_use();
}

MemoryPool& host_pool() {
  constexpr std::size_t cache_limit = std::size_t{1} << 30;
  static auto& pool = *new MemoryPool("host memory", {allocate_on_host, release_on_host}, cache_limit);
  return pool;
}

}  // namespace eigentile::runtime
