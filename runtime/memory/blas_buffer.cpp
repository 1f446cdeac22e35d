// The linker sends OpenBLAS's own calls of its allocator, and of mmap, here (--wrap).
#include "runtime/memory/blas_buffer.hpp"

#include <sys/mman.h>

#include <array>
#include <eigentile/error.hpp>
#include <string>
#include <utility>

#include "runtime/cores/budget.hpp"
#include "runtime/memory/memory_pool.hpp"
#include "runtime/os/address_space.hpp"
#include "runtime/os/fork.hpp"
#include "runtime/os/malloc_reserve.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses the names
// Weak, as the runtime is also linked without OpenBLAS.
extern "C" [[gnu::weak]] void* __real_blas_memory_alloc(int processor);
extern "C" [[gnu::weak]] void __real_blas_memory_free(void* buffer);
extern "C" void* __real_mmap(void* hint, std::size_t bytes, int protection, int flags, int file,
                             off_t offset);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace eigentile::runtime {
namespace {

struct Kept {
  int keepers = 0;
  /// Null while OpenBLAS is using it.
  void* buffer = nullptr;
  /// What OpenBLAS's next mmap is to return.
  void* mapped_ahead = nullptr;
};
thread_local Kept kept;

/// Buffers that OpenBLAS has handed out and no thread is using.
class SpareBuffers {
 public:
  /// Null if there is none.
  void* take() {
    const std::lock_guard lock(mutex_);
    return count_ > 0 ? buffers_[--count_] : nullptr;
  }
  void put(void* buffer) {
    const std::lock_guard lock(mutex_);
    if (count_ == buffers_.size()) return __real_blas_memory_free(buffer);
    buffers_[count_++] = buffer;
  }

 private:
  ForkSafeMutex mutex_;
  std::array<void*, max_cpu_workers> buffers_{};
  std::size_t count_ = 0;
};

SpareBuffers& spare_buffers() {
  static auto& instance = *new SpareBuffers;
  return instance;
}

std::atomic<int> buffers_made = 0;

bool has_openblas() { return __real_blas_memory_alloc != nullptr; }

/// Null if there is no room. The addresses are mapped first, so that OpenBLAS's own attempt cannot fail.
void* make_buffer() {
  if (!has_address_space(blas_buffer_bytes)) host_pool().shrink_cache(0);
  kept.mapped_ahead = has_address_space(blas_buffer_bytes) ? map_addresses(blas_buffer_bytes) : nullptr;
  if (kept.mapped_ahead == nullptr) return nullptr;
  void* buffer = __real_blas_memory_alloc(0);
  if (void* unused = std::exchange(kept.mapped_ahead, nullptr)) munmap(unused, blas_buffer_bytes);
  ++buffers_made;
  return buffer;
}

}  // namespace

bool provide_blas_buffers(int count) {
  SpareBuffers& spare = spare_buffers();
  while (has_openblas() && buffers_made < count) {
    void* buffer = make_buffer();
    if (buffer == nullptr) return false;
    spare.put(buffer);
  }
  return true;
}

KeptBlasBuffer::KeptBlasBuffer() {
  if (kept.keepers == 0 && has_openblas()) {
    // Its kernels for small matrices call malloc.
    require_malloc_reserve();
    kept.buffer = spare_buffers().take();
    if (kept.buffer == nullptr) kept.buffer = make_buffer();
    if (kept.buffer == nullptr) {
      throw OutOfMemory("the process has no address space left for a BLAS work buffer of " +
                        std::to_string(blas_buffer_bytes) + " bytes");
    }
  }
  ++kept.keepers;
}

KeptBlasBuffer::~KeptBlasBuffer() {
  if (--kept.keepers == 0 && kept.buffer != nullptr) spare_buffers().put(std::exchange(kept.buffer, nullptr));
}

}  // namespace eigentile::runtime

using eigentile::runtime::kept;
using eigentile::runtime::spare_buffers;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses the names
extern "C" void* __wrap_blas_memory_alloc(int processor) {
  void* buffer = std::exchange(kept.buffer, nullptr);
  if (buffer == nullptr) buffer = spare_buffers().take();
  return buffer != nullptr ? buffer : __real_blas_memory_alloc(processor);
}

extern "C" void __wrap_blas_memory_free(void* buffer) {
  if (kept.keepers == 0 || kept.buffer != nullptr) return spare_buffers().put(buffer);
  kept.buffer = buffer;
}

extern "C" void* __wrap_mmap(void* hint, std::size_t bytes, int protection, int flags, int file,
                             off_t offset) {
  if (kept.mapped_ahead != nullptr && bytes <= eigentile::runtime::blas_buffer_bytes)
    return std::exchange(kept.mapped_ahead, nullptr);
  return __real_mmap(hint, bytes, protection, flags, file, offset);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
