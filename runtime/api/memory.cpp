// The public memory API, over the pools.
#include <algorithm>
#include <cstring>
#include <eigentile/batch.hpp>
#include <eigentile/error.hpp>
#include <eigentile/memory.hpp>
#include <string>

#include "runtime/config/settings.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/memory/host_memory.hpp"
#include "runtime/memory/memory_pool.hpp"

namespace eigentile {
namespace {

struct AllocatorHook {
  runtime::ForkSafeMutex mutex;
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

void for_each_pool(void (*action)(runtime::MemoryPool&)) {
  action(runtime::host_pool());
  for (runtime::Gpu* gpu : runtime::started_gpus()) {
    action(gpu->pool());
    action(gpu->pinned_pool());
  }
}

}  // namespace

runtime::Buffer runtime::allocate_on(Gpu& gpu, std::size_t bytes, std::size_t limit) {
  // Windows come in many sizes, and CUDA stops the whole GPU to free one.
  const std::size_t slack = limit == MemoryPool::unlimited ? 0 : std::min(15 * bytes, limit / 32);
  limit = std::min(limit, current_settings().gpu_memory.value_or(MemoryPool::unlimited));
  const auto allocator = current_allocator();
  if (!allocator) return gpu.pool().allocate(bytes, limit, slack);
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

bool runtime::host_allocates_gpu_memory() { return current_allocator() != nullptr; }

detail::Buffer detail::allocate(Device device, Index rows, Index cols, std::size_t element_size) {
  const auto shape = [&] { return std::to_string(rows) + " x " + std::to_string(cols); };
  if (rows < 0 || cols < 0) throw InvalidArgument("a matrix cannot be " + shape());
  if (static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(element_size) > 0x1p60) {
    throw OutOfMemory("no memory holds a matrix of " + shape());
  }
  const std::size_t bytes = static_cast<std::size_t>(rows * cols) * element_size;
  if (bytes == 0) return nullptr;
  if (device.is_gpu()) return runtime::reserve_on(runtime::start_gpu(device.ordinal()), bytes);
  runtime::require_host_memory(bytes);
  return runtime::host_pool().allocate(bytes);
}

Index detail::checked_product(std::span<const Index> extents) {
  Index product = 1;
  bool overflows = false;
  for (const Index extent : extents) {
    if (extent < 0) throw InvalidArgument("a dimension cannot be " + std::to_string(extent));
    overflows |= __builtin_mul_overflow(product, extent, &product);
  }
  if (std::ranges::count(extents, 0) > 0) return 0;
  if (overflows) throw OutOfMemory("no memory holds an array of over 2^63 elements");
  return product;
}

void detail::copy_bytes(void* target, Device target_device, const void* source, Device source_device,
                        std::size_t bytes) {
  if (bytes == 0) return;
  const Device device = source_device.is_gpu() ? source_device : target_device;
  if (device.is_gpu()) {
    runtime::start_gpu(device.ordinal()).copy_after_default_stream(target, source, bytes);
  } else {
    std::memcpy(target, source, bytes);
  }
}

void set_gpu_allocator(std::shared_ptr<GpuAllocator> allocator) {
  const std::lock_guard lock(hook().mutex);
  hook().allocator.swap(allocator);
}

MemoryUsage memory_usage(Device device) {
  if (!device.is_gpu()) return runtime::host_pool().usage();
  for (runtime::Gpu* gpu : runtime::started_gpus()) {
    if (gpu->ordinal() == device.ordinal()) return gpu->pool().usage();
  }
  return {};
}

MemoryUsage pinned_memory_usage() {
  MemoryUsage sum;
  for (runtime::Gpu* gpu : runtime::started_gpus()) {
    const MemoryUsage usage = gpu->pinned_pool().usage();
    sum = {sum.in_use + usage.in_use, sum.peak + usage.peak, sum.cached + usage.cached};
  }
  return sum;
}

void reset_peak_memory() {
  for_each_pool([](runtime::MemoryPool& pool) { pool.reset_peak(); });
}

void release_cached_memory() {
  for_each_pool([](runtime::MemoryPool& pool) { pool.shrink_cache(0); });
}

}  // namespace eigentile
