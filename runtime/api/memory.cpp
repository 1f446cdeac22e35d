// The public memory API, over the pools.
#include <algorithm>
#include <cstring>
#include <eigentile/batch.hpp>
#include <eigentile/error.hpp>
#include <eigentile/memory.hpp>
#include <string>

#include "runtime/gpu/allocation.hpp"
#include "runtime/memory/memory_pool.hpp"

namespace eigentile {
namespace {

void for_each_pool(void (*action)(runtime::MemoryPool&)) {
  action(runtime::host_pool());
  for (runtime::Gpu* gpu : runtime::started_gpus()) {
    action(gpu->pool());
    action(gpu->pinned_pool());
  }
}

}  // namespace

detail::Buffer detail::allocate(Device device, Index rows, Index cols, std::size_t element_size,
                                Stream stream) {
  const runtime::StreamOrder order = device.is_gpu() && stream != nullptr
                                         ? runtime::start_gpu(device.ordinal()).inspect(stream).order
                                         : runtime::StreamOrder::default_stream;
  return runtime::allocate_matrix(device, rows, cols, element_size, order);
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
                        std::size_t bytes, Stream stream) {
  if (bytes == 0) return;
  const Device device = source_device.is_gpu() ? source_device : target_device;
  if (device.is_gpu()) {
    runtime::start_gpu(device.ordinal()).copy_after(stream, target, source, bytes);
  } else {
    std::memcpy(target, source, bytes);
  }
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
