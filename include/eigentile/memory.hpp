// Where results and workspace come from.
#pragma once

#include <cstddef>
#include <eigentile/device.hpp>
#include <memory>

namespace eigentile {

/// A host program's own GPU allocator, such as a framework's. It is called from any thread, with the
/// device current, so it must not need a lock that the program holds while it calls the library. Memory is
/// handed back only once the library's work on it has ended.
class GpuAllocator {
 public:
  GpuAllocator() = default;
  GpuAllocator(const GpuAllocator&) = delete;
  GpuAllocator& operator=(const GpuAllocator&) = delete;
  virtual ~GpuAllocator() = default;

  /// Memory aligned to 256 bytes that no queued work still uses, or null if there is none.
  virtual void* allocate(int gpu, std::size_t bytes) = 0;
  virtual void deallocate(int gpu, void* memory, std::size_t bytes) noexcept = 0;
};

/// Takes GPU results and workspace from `allocator` from now on; null restores the library's own pool.
void set_gpu_allocator(std::shared_ptr<GpuAllocator> allocator);

struct MemoryUsage {
  /// Bytes of live matrices and workspace, and their most since `reset_peak_memory`.
  std::size_t in_use = 0;
  std::size_t peak = 0;
  /// Bytes kept for the next operation.
  std::size_t cached = 0;
};

MemoryUsage memory_usage(Device device = {});
/// Page-locked host memory, which is not part of the host's figures.
MemoryUsage pinned_memory_usage();
void reset_peak_memory();
/// Gives all cached memory back to the system.
void release_cached_memory();

}  // namespace eigentile
