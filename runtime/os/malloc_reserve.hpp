// StarPU and OpenBLAS crash when malloc fails. So the library holds some address space in reserve, and gives
// it up to let their calls succeed. Work that has begun can then end, while new work is refused.
#pragma once

namespace eigentile::runtime {

/// Call it before giving either of them work. Throws OutOfMemory unless the reserve is, or can be made,
/// whole.
void require_malloc_reserve();

}  // namespace eigentile::runtime
