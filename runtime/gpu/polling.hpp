// When to look again whether a GPU's tasks have ended. Every look costs CPU time and slows the launches of
// other threads, but a sleep may last 100 us longer than it was meant to.
#pragma once

#include <algorithm>

namespace eigentile::runtime {

/// For tasks whose end holds up nothing.
inline constexpr double idle_pause = 2e-3;

/// `remaining` is the time until the last task is expected to end, and negative once that has passed. Looks
/// are frequent only around then.
constexpr double sleeping_pause(double remaining) {
  constexpr double shortest = 20e-6;
  constexpr double longest = 500e-6;
  return std::clamp(std::max(remaining / 4, -remaining / 8), shortest, longest);
}

/// For a thread that has nothing else to wait for. It does not sleep through the last moments.
constexpr double waiting_pause(double remaining) {
  constexpr double last_moments = 250e-6;
  return -last_moments < remaining && remaining < last_moments ? 0 : sleeping_pause(remaining);
}

}  // namespace eigentile::runtime
