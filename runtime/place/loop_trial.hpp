// A loop keeps a core's caches warm, and the core then takes up to 40% less than the estimates allow for. So
// a thread that repeats a short call, which a GPU only just wins, tries both and keeps to the faster.
#pragma once

#include <algorithm>
#include <utility>

#include "runtime/os/clock.hpp"

namespace eigentile::runtime {

class LoopTrial {
 public:
  static constexpr int calls_on_gpu = 3;
  /// The rest are on a core, which takes five or six to reach its speed.
  static constexpr int trial_calls = calls_on_gpu + 6;
  /// After a longer pause the caches have gone cold.
  static constexpr std::chrono::milliseconds longest_period{4};

  /// For a call of so many flops. A call's time is taken to last until the next one begins.
  bool takes_cpu(double flops, Clock::time_point now) {
    const Clock::duration period = now - std::exchange(last_call_, now);
    if (std::exchange(flops_, flops) != flops || period > longest_period) {
      timed_calls_ = 0;
      on_gpu_ = on_cpu_ = Clock::duration::max();
    } else if (timed_calls_ < trial_calls) {
      Clock::duration& shortest = timed_calls_++ < calls_on_gpu ? on_gpu_ : on_cpu_;
      shortest = std::min(shortest, period);
    }
    return timed_calls_ < trial_calls ? timed_calls_ >= calls_on_gpu : on_cpu_ < on_gpu_;
  }

 private:
  double flops_ = 0;
  Clock::time_point last_call_{};
  int timed_calls_ = 0;
  Clock::duration on_gpu_{};
  Clock::duration on_cpu_{};
};

}  // namespace eigentile::runtime
