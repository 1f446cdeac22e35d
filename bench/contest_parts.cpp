#include "contest_parts.hpp"

#include <array>
#include <map>
#include <sstream>

namespace eigentile::bench {
namespace {

constexpr int turns = 10;

/// A machine's speed drifts by more than the sides differ, unless they take short turns.
void retime_in_turns(const TimedCall& call, const Platform& platform, double seconds,
                     const std::array<std::pair<Target, Timing*>, 3>& sides) {
  std::map<Target, std::vector<double>> medians;
  for (int turn = 0; turn < turns; ++turn) {
    for (const auto& [target, timing] : sides) {
      if (timing->median_seconds > seconds / turns) continue;
      allow_only(target, platform.threads);
      medians[target].push_back(time_at_once(call, {seconds / turns, 1}).median_seconds);
    }
  }
  for (const auto& [target, timing] : sides) {
    if (medians.contains(target)) timing->median_seconds = median(medians[target]);
  }
}

}  // namespace

double bytes_held(const Platform& platform, std::size_t MemoryUsage::* figure) {
  const std::size_t on_host = platform.target == Target::gpu ? 0 : memory_usage(Device::host()).*figure;
  const std::size_t on_gpu = platform.uses_gpu() ? memory_usage(Device::gpu()).*figure : 0;
  return static_cast<double>(on_host + on_gpu);
}

void time_each_alone(const TimedCall& ours, const Platform& platform, const Repeats& repeats,
                     Result& result) {
  allow_only(Target::cpu, platform.threads);
  Timing cpu = time_repeatedly(ours, repeats);
  allow_only(Target::gpu, platform.threads);
  Timing gpu = time_repeatedly(ours, repeats);
  if (result.ours.timing && result.ours.timing->median_seconds < repeats.seconds / turns) {
    retime_in_turns(ours, platform, repeats.seconds,
                    {{{Target::both, &*result.ours.timing}, {Target::cpu, &cpu}, {Target::gpu, &gpu}}});
  }
  allow_only(Target::both, platform.threads);

  std::ostringstream note;
  note.precision(4);
  note << "alone: CPU " << 1e3 * cpu.median_seconds << " ms, GPU " << 1e3 * gpu.median_seconds
       << " ms; first " << 1e3 * cpu.first_seconds << " and " << 1e3 * gpu.first_seconds;
  result.note = note.str();
  result.rival.timing = cpu.median_seconds < gpu.median_seconds ? cpu : gpu;
}

}  // namespace eigentile::bench
