// How many GPUs an operation takes, and what it may hold on each.
#pragma once

#include "runtime/config/settings.hpp"
#include "runtime/place/placement.hpp"

namespace eigentile::runtime {

/// On so many GPUs, without the copies from and to the host.
double gpu_seconds(const Workload& workload, const GpuSpeed& speed, std::size_t gpus = 1);

/// What the operation would get, with `first` as its first GPU. Finding that out starts no other.
struct GpuPlan {
  std::vector<int> peers;
  bool out_of_core = false;
  /// False if not even the narrowest tasks would.
  bool fits = true;
  double bytes_needed = 0;
  double bytes_free = 0;
};
GpuPlan plan_gpus(Gpu& first, Device data, const Workload& workload, const Settings& settings);

/// Starts the peers, and sets the placement's GPUs and their memory. A peer that is full or broken is left
/// out.
void take_gpus(Placement& placement, const Workload& workload, const GpuPlan& plan, const Settings& settings);

/// Which of so many GPUs or ranks runs a task.
std::size_t owner_of(const detail::TaskBody& body, std::size_t owners);

}  // namespace eigentile::runtime
