// The linker sends OpenBLAS's own calls of its allocator here (--wrap).
#include "runtime/blas_buffer.hpp"

#include <utility>

namespace {

struct Kept {
  int keepers = 0;
  void* buffer = nullptr;
};
thread_local Kept kept;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses the names
// Weak, as the runtime is also linked without OpenBLAS.
extern "C" [[gnu::weak]] void* __real_blas_memory_alloc(int processor);
extern "C" [[gnu::weak]] void __real_blas_memory_free(void* buffer);

extern "C" void* __wrap_blas_memory_alloc(int processor) {
  void* buffer = std::exchange(kept.buffer, nullptr);
  return buffer != nullptr ? buffer : __real_blas_memory_alloc(processor);
}

extern "C" void __wrap_blas_memory_free(void* buffer) {
  if (kept.keepers == 0 || kept.buffer != nullptr) return __real_blas_memory_free(buffer);
  kept.buffer = buffer;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace eigentile::runtime {

KeptBlasBuffer::KeptBlasBuffer() { ++kept.keepers; }

KeptBlasBuffer::~KeptBlasBuffer() {
  --kept.keepers;
  if (kept.buffer != nullptr) __real_blas_memory_free(std::exchange(kept.buffer, nullptr));
}

}  // namespace eigentile::runtime
