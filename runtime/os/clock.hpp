#pragma once

#include <chrono>

namespace eigentile::runtime {

using Clock = std::chrono::steady_clock;

inline double to_seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }
inline Clock::duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}
inline double seconds_since(Clock::time_point start) { return to_seconds(Clock::now() - start); }

}  // namespace eigentile::runtime
