// Where the rows run.
#pragma once

#include <eigentile/device.hpp>
#include <map>
#include <optional>
#include <string>

namespace eigentile::bench {

enum class Target { cpu, gpu, both };

/// As `--on` names them.
inline const std::map<std::string, Target> targets{
    {"cpu", Target::cpu}, {"gpu", Target::gpu}, {"both", Target::both}};

struct Platform {
  Target target = Target::cpu;
  int threads = 0;

  bool uses_gpu() const { return target != Target::cpu; }
  /// Where the input and the results live.
  Device data() const { return target == Target::gpu ? Device::gpu() : Device::host(); }
  /// Where the input is generated and the results are checked.
  Device checker() const { return uses_gpu() ? Device::gpu() : Device::host(); }
};

/// Sets up the library and the rival, or throws if the machine cannot serve the target.
Platform select_platform(Target target, std::optional<int> threads);

/// Lets the library use the processors of `target`, and no others.
void allow_only(Target target, int threads);

}  // namespace eigentile::bench
