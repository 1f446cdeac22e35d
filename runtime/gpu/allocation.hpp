// GPU memory, from the library's pool or from the host program's allocator.
#pragma once

#include "runtime/gpu/gpu.hpp"

namespace eigentile::runtime {

/// Through the host's allocator if it gave one. The pool stays within `limit` and EIGENTILE_GPU_MEMORY.
Buffer allocate_on(Gpu& gpu, std::size_t bytes, std::size_t limit = MemoryPool::unlimited,
                   StreamOrder order = StreamOrder::none);
/// The same for memory that cannot be evicted. If there is no room, others' windows make it.
Buffer reserve_on(Gpu& gpu, std::size_t bytes, StreamOrder order = StreamOrder::none);
/// From a source that does its own caching. It counts against EIGENTILE_GPU_MEMORY all the same.
Buffer reserve_from(Gpu& gpu, MemorySource source, std::size_t bytes);
bool host_allocates_gpu_memory();

/// A matrix's elements on any device. Throws InvalidArgument for a negative extent.
Buffer allocate_matrix(Device device, Index rows, Index cols, std::size_t element_size, StreamOrder order);
/// The bytes of a matrix, with the same checks.
std::size_t matrix_bytes(Index rows, Index cols, std::size_t element_size);

}  // namespace eigentile::runtime
