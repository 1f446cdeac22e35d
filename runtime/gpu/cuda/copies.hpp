// Copies between any two of the host and the GPUs. Both functions act on the current device.
#pragma once

#include "runtime/gpu/cuda/driver.hpp"
#include "runtime/gpu/gpu.hpp"

namespace eigentile::runtime {

/// CUDA passes pageable memory through pinned buffers of its own, which holds up the calling thread but no
/// other stream. It takes the same way between GPUs that cannot reach each other.
void copy_async(const StridedCopy& copy, cudaStream_t stream);

/// Does nothing where the hardware has no direct way.
void enable_peer_access(int ordinal, int peer);

}  // namespace eigentile::runtime
