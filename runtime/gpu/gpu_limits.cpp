#include "runtime/gpu/gpu_limits.hpp"

#include <atomic>
#include <limits>

namespace eigentile::runtime {
namespace {

constexpr GpuLimits no_cap{std::numeric_limits<int>::max(), std::numeric_limits<int>::max()};
std::atomic<GpuLimits> current_cap = no_cap;

}  // namespace

void cap_gpu_limits(std::optional<GpuLimits> cap) { current_cap = cap.value_or(no_cap); }

GpuLimits capped(GpuLimits limits) {
  const GpuLimits cap = current_cap;
  return {std::min(limits.multiprocessors, cap.multiprocessors),
          std::min(limits.shared_memory, cap.shared_memory)};
}

}  // namespace eigentile::runtime
