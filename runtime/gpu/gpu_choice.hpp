// Which GPU an operation uses, under EIGENTILE_GPUS.
#pragma once

#include "runtime/config/settings.hpp"
#include "runtime/gpu/gpu.hpp"

namespace eigentile::runtime {

/// Without those that cannot be used. Throws InvalidArgument if the setting lists a GPU that does not exist.
GpuSurvey allowed_gpus(const GpuSetting& setting);

/// For data that lives on GPU `ordinal`. Throws InvalidArgument if the setting excludes it.
Gpu& gpu_for_device_data(const GpuSetting& setting, int ordinal);

/// For host data: an allowed GPU that has been started, or null. Of several that the setting names,
/// the least busy. Makes no CUDA call.
Gpu* warm_gpu(const GpuSetting& setting);
/// For host data: starts a GPU if none is warm. Null if none is allowed.
Gpu* gpu_for_host_data(const GpuSetting& setting);

}  // namespace eigentile::runtime
