// What one CUDA device has to offer.
#pragma once

#include "runtime/gpu/cuda/driver.hpp"
#include "runtime/gpu/gpu.hpp"

namespace eigentile::runtime {

GpuLimits limits_of(const GpuInfo& info);
/// From its clocks and widths.
GpuSpeed nominal_speed(const GpuInfo& info);
bool are_on_nvlink(int ordinal, int peer);

std::size_t free_memory_of(CUcontext context);
MemorySource device_memory(CUcontext context);
/// Every device can reach it.
MemorySource pinned_memory(CUcontext context);

}  // namespace eigentile::runtime
