#include "bench/solvers/contest_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <eigentile/eigh.hpp>
#include <map>

#include "bench/common/matrices.hpp"

namespace eigentile::bench {
namespace {

/// A side's first call finds the caches as the turn before has left them. In this cycle every side follows
/// every side once.
constexpr std::array cycle{Target::gpu, Target::cpu,  Target::cpu,  Target::both, Target::cpu,
                           Target::gpu, Target::both, Target::both, Target::gpu};
constexpr int cycles = 12;
constexpr int turns = cycles * std::ranges::count(cycle, Target::both);

/// Leaves the memory pools as a program finds them that has used the GPU, but not on this size.
void forget_sizes(const Platform& platform) {
  constexpr Index other_order = 100;
  release_cached_memory();
  allow_only(Target::gpu, platform.threads);
  eigh(make_matrix<double>(other_order, other_order, {}, Gaussian{true}));
}

/// A machine's speed drifts by more than the sides differ, unless they take short turns. A slow side has
/// fewer turns, and a hopeless one a single call.
std::map<Target, Timing> time_in_turns(const TimedCall& call, const Platform& platform,
                                       const Repeats& repeats) {
  constexpr double hopeless_ratio = 5;
  std::map<Target, std::vector<Timing>> samples;
  std::map<Target, double> spent;
  double best = std::numeric_limits<double>::infinity();
  for (int k = 0; k < cycles; ++k) {
    for (const Target target : cycle) {
      if (spent[target] > repeats.seconds) continue;
      forget_sizes(platform);
      allow_only(target, platform.threads);
      const Timing timing = time_at_once(call, {repeats.seconds / turns, repeats.at_least},
                                         std::max(repeats.seconds, hopeless_ratio * best));
      samples[target].push_back(timing);
      spent[target] += timing.median_seconds;
      best = std::min(best, timing.first_seconds);
    }
  }
  std::map<Target, Timing> timings;
  for (const auto& [target, each] : samples) {
    for (const auto figure : {&Timing::median_seconds, &Timing::first_seconds, &Timing::cores}) {
      std::vector<double> values(each.size());
      std::ranges::transform(each, values.begin(), figure);
      timings[target].*figure = median(values);
    }
  }
  return timings;
}

}  // namespace

double bytes_held(const Platform& platform, std::size_t MemoryUsage::* figure) {
  const std::size_t on_host = platform.target == Target::gpu ? 0 : memory_usage(Device::host()).*figure;
  const std::size_t on_gpu = platform.uses_gpu() ? memory_usage(Device::gpu()).*figure : 0;
  return static_cast<double>(on_host + on_gpu);
}

Timing time_ours(const TimedCall& ours, const Platform& platform, const Repeats& repeats) {
  if (platform.target != Target::both) return time_repeatedly(ours, repeats);
  Stopwatch ignored;
  ours(ignored);
  return {};
}

void time_each_alone(const TimedCall& ours, const Platform& platform, const Repeats& repeats,
                     Result& result) {
  const std::map<Target, Timing> timings = time_in_turns(ours, platform, repeats);
  const Timing& cpu = timings.at(Target::cpu);
  const Timing& gpu = timings.at(Target::gpu);
  result.ours.timing = timings.at(Target::both);
  allow_only(Target::both, platform.threads);

  result.note =
      fmt::format("alone: CPU {:.4g} ms, GPU {:.4g} ms; first {:.4g} and {:.4g}", 1e3 * cpu.median_seconds,
                  1e3 * gpu.median_seconds, 1e3 * cpu.first_seconds, 1e3 * gpu.first_seconds);
  result.rival.timing = cpu.median_seconds < gpu.median_seconds ? cpu : gpu;
}

}  // namespace eigentile::bench
