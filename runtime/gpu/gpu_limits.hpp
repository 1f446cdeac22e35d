// Lets a large GPU stand in for a small one in tests.
#pragma once

#include <eigentile/context.hpp>
#include <optional>

namespace eigentile::runtime {

/// Plans and kernels count on no more than `cap` from now on. No operation may be in flight.
void cap_gpu_limits(std::optional<GpuLimits> cap);

GpuLimits capped(GpuLimits limits);

}  // namespace eigentile::runtime
