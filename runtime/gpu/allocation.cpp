#include "runtime/gpu/allocation.hpp"

#include <eigentile/error.hpp>
#include <eigentile/memory.hpp>
#include <string>

#include "runtime/config/settings.hpp"
#include "runtime/cores/inside_task.hpp"
#include "runtime/memory/host_memory.hpp"

namespace eigentile::runtime {
namespace {

struct AllocatorHook {
  ForkSafeMutex mutex;
  std::shared_ptr<GpuAllocator> allocator;
};

AllocatorHook& hook() {
  static auto& instance = *new AllocatorHook;
  return instance;
}

std::shared_ptr<GpuAllocator> current_allocator() {
  const std::lock_guard lock(hook().mutex);
  return hook().allocator;
}

std::size_t limit_in_settings() { return current_settings().gpu_memory.value_or(MemoryPool::unlimited); }

}  // namespace

Buffer allocate_on(Gpu& gpu, std::size_t bytes, std::size_t limit, StreamOrder order) {
  // Windows come in many sizes, and CUDA stops the whole GPU to free one.
  const std::size_t slack = limit == MemoryPool::unlimited ? 0 : std::min(15 * bytes, limit / 32);
  limit = std::min(limit, limit_in_settings());
  const auto allocator = current_allocator();
  if (!allocator) return gpu.pool().allocate(bytes, limit, slack, order);
  const auto allocate = [&](std::size_t size) {
    void* memory = nullptr;
    gpu.while_current([&] { memory = allocator->allocate(gpu.ordinal(), size); });
    return memory;
  };
  const auto release = [&gpu, allocator](void* memory, std::size_t size) {
    gpu.while_current([&] { allocator->deallocate(gpu.ordinal(), memory, size); });
  };
  return gpu.pool().allocate_from({allocate, release}, bytes, limit);
}

bool host_allocates_gpu_memory() { return current_allocator() != nullptr; }

Buffer reserve_on(Gpu& gpu, std::size_t bytes, StreamOrder order) {
  try {
    return MemoryPool::reserve(allocate_on(gpu, bytes, MemoryPool::unlimited, order));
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
      memory = gpu.residents().allocate_by_eviction(queue, bytes, order);
    } catch (...) {
      failure = std::current_exception();
    }
  };
  gpu.enqueue({.queue = evict, .ended = [](const GpuTimes&, const std::exception_ptr&) {}});
  wait_for(ticket);
  if (failure) std::rethrow_exception(failure);
  return MemoryPool::reserve(std::move(memory));
}

Buffer reserve_from(Gpu& gpu, MemorySource source, std::size_t bytes) {
  return MemoryPool::reserve(gpu.pool().allocate_from(std::move(source), bytes, limit_in_settings()));
}

std::size_t matrix_bytes(Index rows, Index cols, std::size_t element_size) {
  const auto shape = [&] { return std::to_string(rows) + " x " + std::to_string(cols); };
  if (rows < 0 || cols < 0) throw InvalidArgument("a matrix cannot be " + shape());
  if (static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(element_size) > 0x1p60) {
    throw OutOfMemory("no memory holds a matrix of " + shape());
  }
  return static_cast<std::size_t>(rows * cols) * element_size;
}

Buffer allocate_matrix(Device device, Index rows, Index cols, std::size_t element_size, StreamOrder order) {
  const std::size_t bytes = matrix_bytes(rows, cols, element_size);
  if (bytes == 0) return nullptr;
  if (device.is_gpu()) return reserve_on(start_gpu(device.ordinal()), bytes, order);
  require_host_memory(bytes);
  return host_pool().allocate(bytes);
}

}  // namespace eigentile::runtime

void eigentile::set_gpu_allocator(std::shared_ptr<GpuAllocator> allocator) {
  const std::lock_guard lock(runtime::hook().mutex);
  runtime::hook().allocator.swap(allocator);
}
