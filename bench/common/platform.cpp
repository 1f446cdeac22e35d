#include "bench/common/platform.hpp"

#include <eigentile/error.hpp>
#include <eigentile/settings.hpp>

#include "bench/rivals/openblas.hpp"

namespace eigentile::bench {

Platform select_platform(Target target, std::optional<int> threads) {
  allow_only(target, threads ? *threads : cpu_budget());
  // The library may grant fewer threads than were asked for, and the rival must get no more.
  const Platform platform{target, cpu_budget()};
  if (target != Target::gpu) {
    if (platform.threads == 0) throw InvalidArgument("this platform needs at least one CPU thread");
    openblas::set_threads(platform.threads);
  }
  if (platform.uses_gpu()) {
    const SystemInfo system = system_info();
    if (system.gpus.empty()) throw ResourceError("this platform needs a GPU: " + system.no_gpu_reason);
    warm_up();
  }
  return platform;
}

void allow_only(Target target, int threads) {
  set_gpus(target == Target::cpu ? "none" : "0");
  set_cpu_budget(target == Target::gpu ? 0 : threads);
}

}  // namespace eigentile::bench
