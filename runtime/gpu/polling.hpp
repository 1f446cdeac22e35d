// When to look again whether a GPU's tasks have ended. Every look costs CPU time and slows the launches of
// other threads, but a sleep may last 100 us longer than it was meant to.
#pragma once

#include <algorithm>
#include <cstddef>

namespace eigentile::runtime {

/// How far the host runs ahead of a GPU.
inline constexpr std::size_t max_tasks_in_flight = 96;
/// CUDA spins when its launch queue is full, so stop well before.
inline constexpr std::size_t max_launches_in_flight = 600;
/// For a call that should not wait: nearly all of the queue, which has about a thousand places for each
/// stream.
inline constexpr std::size_t max_launches_on_a_stream = 960;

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
