// Nested ranges on the calling thread, for NVIDIA's profilers. A build without CUDA has none.
#pragma once

namespace eigentile::runtime::nvtx {

/// If not, names need not be made.
bool tool_is_attached() noexcept;
void push(const char* name) noexcept;
void pop() noexcept;

}  // namespace eigentile::runtime::nvtx
