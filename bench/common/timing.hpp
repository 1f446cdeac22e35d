// Wall time and CPU time of repeated calls.
#pragma once

#include <functional>
#include <limits>
#include <vector>

namespace eigentile::bench {

/// Adds up the parts of a call that count.
class Stopwatch {
 public:
  /// `part` must have finished its work, on the GPU too, when it returns.
  template <class Part>
  void time(const Part& part) {
    const double span_start = wall_clock();
    const double cpu_start = process_cpu_clock();
    const double wall_start = wall_clock();
    part();
    wall_seconds_ += wall_clock() - wall_start;
    cpu_seconds_ += process_cpu_clock() - cpu_start;
    span_seconds_ += wall_clock() - span_start;
  }

  /// Counts what `other` has timed, `times` over.
  void add(const Stopwatch& other, double times = 1) {
    wall_seconds_ += times * other.wall_seconds_;
    cpu_seconds_ += times * other.cpu_seconds_;
    span_seconds_ += times * other.span_seconds_;
  }

  double wall_seconds() const { return wall_seconds_; }
  double cores() const { return cpu_seconds_ / span_seconds_; }

 private:
  static double wall_clock();
  static double process_cpu_clock();

  double wall_seconds_ = 0;
  double cpu_seconds_ = 0;
  /// Wall time that, like the CPU time, includes reading the CPU clock, which can outlast a tiny call.
  double span_seconds_ = 0;
};

using TimedCall = std::function<void(Stopwatch&)>;

struct Repeats {
  /// No further repeat starts after this long.
  double seconds = 0.3;
  int at_least = 2;

  Repeats shared_among(int sides) const { return {seconds / sides, at_least}; }
};

struct Timing {
  double median_seconds = 0;
  /// The warm-up call, which counts towards nothing else.
  double first_seconds = 0;
  double cores = 0;
};

double median(std::vector<double> values);

/// Makes one warm-up call, and then repeats it, unless that has taken over `too_slow` seconds.
Timing time_at_once(const TimedCall& call, const Repeats& repeats,
                    double too_slow = std::numeric_limits<double>::infinity());
/// The same once the process is idle.
Timing time_repeatedly(const TimedCall& call, const Repeats& repeats);

}  // namespace eigentile::bench
