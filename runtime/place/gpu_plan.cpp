#include "runtime/place/gpu_plan.hpp"

#include <algorithm>
#include <eigentile/error.hpp>

#include "runtime/cores/budget.hpp"
#include "runtime/data/storage.hpp"
#include "runtime/gpu/allocation.hpp"
#include "runtime/gpu/gpu_choice.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::runtime {
namespace {

/// Left free for what CUDA allocates by itself: kernels as they are first loaded, and cuBLAS's workspace.
constexpr double left_for_cuda = 256 << 20;
/// Kernels' scratch memory has a part for each block.
constexpr double scratch_per_multiprocessor = 64 << 10;
/// On several GPUs a chain of dependent steps is so much slower, as it hops between them and shares each with
/// the other tasks.
constexpr double serial_slowdown = 3;
constexpr double seconds_per_peer = 500e-6;
/// Rates that older generations reach too.
constexpr double nvlink_bytes_per_second = 200e9;
constexpr double pcie_bytes_per_second = 20e9;

/// Depends on the sizes and the settings alone, as the bits of a result depend on it.
std::vector<int> peers_for(Gpu& first, Device data, const Workload& workload, const GpuSetting& setting) {
  if (!workload.division || !setting.names_gpus()) return {};
  std::vector<int> peers;
  for (const GpuInfo& gpu : allowed_gpus(setting).gpus) {
    if (gpu.ordinal != first.ordinal()) peers.push_back(gpu.ordinal);
  }
  if (default_policy().takes_all_named_gpus) return peers;
  std::size_t best = 0;
  double best_seconds = gpu_seconds(workload, first.speed());
  double slowest_link = nvlink_bytes_per_second;
  for (std::size_t count = 1; count <= peers.size(); ++count) {
    if (!first.has_nvlink_to(peers[count - 1])) slowest_link = pcie_bytes_per_second;
    const auto others = static_cast<double>(count);
    // A panel goes to each of them over its own GPU's one link, and about half of that hides behind kernels.
    const double bytes = others * workload.division->bytes_shared / 2 +
                         (data.is_gpu() ? workload.bytes_moved * others / (others + 1) : 0);
    const double seconds = gpu_seconds(workload, first.speed(), count + 1) + bytes / slowest_link;
    if (seconds < best_seconds) std::tie(best, best_seconds) = std::pair(count, seconds);
  }
  peers.resize(best);
  return peers;
}

/// What a GPU's pool may grow to. A host's allocator has reserves that CUDA does not report as free; they
/// count only if the work has nowhere else to go.
double pool_limit(Gpu& gpu, const Settings& settings) {
  const MemoryUsage usage = gpu.pool().usage();
  const bool trusts_host = host_allocates_gpu_memory() && apply_budget() == 0;
  const auto free = static_cast<double>(trusts_host ? gpu.info().memory - usage.in_use : gpu.free_memory());
  return std::min(static_cast<double>(usage.in_use + usage.cached) + free - std::min(left_for_cuda, free / 2),
                  static_cast<double>(settings.gpu_memory.value_or(MemoryPool::unlimited)));
}

double unused(Gpu& gpu, double limit) {
  return std::max(0.0, limit - static_cast<double>(gpu.pool().in_use()));
}

double with_eviction(Gpu& gpu, double limit) {
  return std::max(0.0, limit - static_cast<double>(gpu.pool().reserved()));
}

double scratch_bytes(const Gpu& gpu) { return scratch_per_multiprocessor * gpu.limits().multiprocessors; }

double room_on(Gpu& gpu, double limit) { return with_eviction(gpu, limit) - scratch_bytes(gpu); }

/// For what estimates leave out: small matrices, and the pool's rounding.
double with_margin(double bytes) { return bytes + std::min<double>(bytes / 4, 256 << 20); }

double share_of(const Workload& workload, std::size_t gpus) {
  return with_margin(workload.bytes_held / static_cast<double>(gpus));
}

/// What a GPU must hold beside scratch memory, however many others there are.
double least_bytes(const Workload& workload) {
  const double all = share_of(workload, 1);
  return workload.division ? std::min(all, workload.division->least_bytes) : all;
}

/// Without asking CUDA, which is slow. A cache that holds the matrices has served such a call before.
bool fits_in_cache(Gpu& gpu, double bytes_held, double bytes_needed, const Settings& settings) {
  const MemoryUsage usage = gpu.pool().usage();
  return bytes_held <= static_cast<double>(usage.cached) &&
         static_cast<double>(usage.in_use) + bytes_needed <=
             static_cast<double>(settings.gpu_memory.value_or(MemoryPool::unlimited));
}

}  // namespace

double gpu_seconds(const Workload& workload, const GpuSpeed& speed, std::size_t gpus) {
  const double flops = workload.double_precision ? speed.double_flops : speed.single_flops;
  const double alone = prior_gpu_seconds(workload.cost, flops / 2, speed.bytes_per_second);
  if (gpus == 1 || !workload.division) return alone;
  const double serial = prior_gpu_seconds({.gpu_steps = workload.division->serial_steps}, 1, 1);
  const auto count = static_cast<double>(gpus);
  return serial_slowdown * serial + (alone - serial) / count + seconds_per_peer * (count - 1);
}

GpuPlan plan_gpus(Gpu& first, Device data, const Workload& workload, const Settings& settings) {
  GpuPlan result{.peers = peers_for(first, data, workload, settings.gpus)};
  const double least = scratch_bytes(first) + least_bytes(workload);
  result.bytes_needed = std::max(least, scratch_bytes(first) + share_of(workload, result.peers.size() + 1));
  // GPU data is never sent to the host: its operation reserves what it needs, or fails.
  if (data.is_gpu() || fits_in_cache(first, workload.bytes_held, result.bytes_needed, settings))
    return result;
  const double limit = pool_limit(first, settings);
  result.bytes_free = unused(first, limit);
  if (result.bytes_needed <= result.bytes_free) return result;
  if (workload.division) {
    result.out_of_core = true;
    result.bytes_needed = least;
    result.bytes_free = with_eviction(first, limit);
  }
  result.fits = result.bytes_needed <= result.bytes_free;
  return result;
}

void take_gpus(Placement& placement, const Workload& workload, const GpuPlan& plan,
               const Settings& settings) {
  if (plan.peers.empty() && !plan.out_of_core) return;
  const double first_limit = pool_limit(*placement.gpu, settings);
  double room = room_on(*placement.gpu, first_limit);
  if (placement.data.is_gpu() && room < least_bytes(workload)) return;

  std::vector<std::size_t> limits{static_cast<std::size_t>(first_limit)};
  for (const int ordinal : plan.peers) {
    try {
      Gpu& peer = start_gpu(ordinal);
      const double limit = peer.is_lost() ? 0 : pool_limit(peer, settings);
      const double peers_room = room_on(peer, limit);
      if (peers_room < least_bytes(workload)) continue;
      room = std::min(room, peers_room);
      limits.push_back(static_cast<std::size_t>(limit));
      placement.peers.push_back(&peer);
    } catch (const ResourceError&) {
      continue;
    }
  }
  if (placement.data.is_gpu() && placement.peers.empty()) return;

  const std::size_t count = placement.gpu_count();
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t other = 0; other < count; ++other) {
      if (other != k) placement.gpu_at(k).connect(placement.gpu_at(other));
    }
  }
  placement.memory_limits = std::move(limits);
  placement.room = std::max(room, 0.0);
  placement.out_of_core = plan.out_of_core || room < share_of(workload, count);
}

std::size_t owner_of(const detail::TaskBody& body, std::size_t owners) {
  const auto written = [](const Access& access) {
    if (access.mode == Mode::in || is_empty(access)) return Index{0};
    return access.block.storage->follows_tasks() ? 1 : 1 + Area::of(access.block).size();
  };
  const auto largest = std::ranges::max_element(body.accesses, {}, written);
  if (largest == body.accesses.end() || written(*largest) == 0) return 0;
  return static_cast<std::size_t>(largest->block.storage->owner_of(largest->block)) % owners;
}

}  // namespace eigentile::runtime
