// The work buffers of our private OpenBLAS.
//
// Left alone, it fetches and returns one in nearly every call, under one lock, for which many cores with
// small matrices queue. And when it cannot map a new one, it tries again for ever. So each task gets its
// buffer before it begins, where a refusal can be an error.
#pragma once

#include <cstddef>

namespace eigentile::runtime {

/// OpenBLAS's BUFFER_SIZE on x86-64. Little of a buffer is ever written.
inline constexpr std::size_t blas_buffer_bytes = std::size_t{128} << 20;

/// Makes buffers until `count` tasks can run at once. False if the address space has no room for them.
bool provide_blas_buffers(int count);

/// While it lives, this thread's calls of OpenBLAS use one buffer. Nested ones share it. OpenBLAS has a fixed
/// number, so a thread keeps none between tasks.
class KeptBlasBuffer {
 public:
  /// Throws OutOfMemory.
  KeptBlasBuffer();
  KeptBlasBuffer(const KeptBlasBuffer&) = delete;
  KeptBlasBuffer& operator=(const KeptBlasBuffer&) = delete;
  ~KeptBlasBuffer();
};

}  // namespace eigentile::runtime
