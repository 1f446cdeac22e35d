// GPU memory from a framework's allocator. All functions need the GIL.
#pragma once

#include "module.hpp"

namespace eigentile::python {

/// The framework's object for the block that holds `address`, or None if the memory is the library's own.
nb::object owner_of(const void* address);

/// Blocks are freed on threads that must not wait for the GIL, so their owners are let go of here.
void return_freed_gpu_memory();

/// The same, with the few small blocks of workspace that are kept for the next call.
void release_spare_gpu_memory();

}  // namespace eigentile::python
