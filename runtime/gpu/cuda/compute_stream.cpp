#include "runtime/gpu/cuda/compute_stream.hpp"

#include <algorithm>
#include <eigentile/error.hpp>

#include "runtime/config/settings.hpp"

namespace eigentile::runtime {
ComputeStream::ComputeStream(bool high_priority)
    : stream_(make_stream(high_priority)), copy_stream_(make_stream(high_priority)) {}

void ComputeStream::begin_task() noexcept {
  std::erase_if(arenas_, [](const Arena& arena) { return arena.memory.expired(); });
  for (Arena& arena : arenas_) arena.used = 0;
}

void* ComputeStream::allocate_scratch(const GpuQueue& queue, std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  constexpr std::size_t usual_arena = std::size_t{4} << 20;
  bytes = (bytes + alignment - 1) / alignment * alignment;
  const auto take = [&](Arena& arena, const Buffer& memory) {
    queue.hold(memory);
    return static_cast<std::byte*>(memory.get()) + std::exchange(arena.used, arena.used + bytes);
  };
  for (Arena& arena : arenas_) {
    if (arena.used + bytes > arena.size) continue;
    if (const Buffer memory = arena.memory.lock()) return take(arena, memory);
  }

  // An arena that has just expired may not be back in the pool yet, which would then grow by a second one.
  {
    const std::lock_guard wait(releasing_);
  }
  // Tasks that need more and more would otherwise each hold an arena of their own.
  std::size_t wanted = usual_arena;
  std::erase_if(arenas_, [&](const Arena& arena) {
    const bool outgrown = arena.used == 0 && arena.size < bytes;
    if (outgrown) wanted = std::max(wanted, std::min(2 * arena.size, bytes + 4 * usual_arena));
    return outgrown;
  });
  const std::size_t limit =
      std::min(queue.memory_limit, current_settings().gpu_memory.value_or(MemoryPool::unlimited));
  const std::size_t size = std::max(bytes, std::min(wanted, limit / 32));
  try {
    const Buffer memory = queue.gpu().residents().allocate(queue, size);
    return take(arenas_.emplace_back(Arena{memory, size}), memory);
  } catch (const OutOfMemory&) {
    if (queue.can_withdraw() || !queue.may_spill_scratch) throw;
  }
  const Buffer pinned = queue.gpu().pinned_pool().allocate(bytes);
  queue.hold(pinned);
  return pinned.get();
}

void ComputeStream::release(std::vector<Buffer>& held) {
  const std::lock_guard lock(releasing_);
  held.clear();
}

}  // namespace eigentile::runtime
