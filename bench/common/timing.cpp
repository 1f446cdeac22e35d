#include "bench/common/timing.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>
#include <vector>

namespace eigentile::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// OpenBLAS's threads spin for a while after it is loaded and after each call. They would slow the next
/// contestant, and count among its cores.
void wait_until_idle() {
  // Longer than a kernel tick, which is when other threads' CPU time is brought up to date.
  constexpr std::chrono::milliseconds nap(20);
  constexpr int most_naps = 100;
  constexpr double idle_cores = 0.1;
  for (int naps = 0; naps < most_naps; ++naps) {
    Stopwatch watch;
    watch.time([&] { std::this_thread::sleep_for(nap); });
    if (watch.cores() < idle_cores) return;
  }
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double Stopwatch::wall_clock() { return Seconds(Clock::now().time_since_epoch()).count(); }

double Stopwatch::process_cpu_clock() {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

Timing time_repeatedly(const TimedCall& call, const Repeats& repeats) {
  wait_until_idle();
  return time_at_once(call, repeats);
}

Timing time_at_once(const TimedCall& call, const Repeats& repeats, double too_slow) {
  Stopwatch first;
  call(first);
  if (first.wall_seconds() > too_slow) return {first.wall_seconds(), first.wall_seconds(), first.cores()};

  Stopwatch total;
  std::vector<double> times;
  const auto deadline = Clock::now() + Seconds(repeats.seconds);
  while (std::ssize(times) < repeats.at_least || Clock::now() < deadline) {
    const double before = total.wall_seconds();
    call(total);
    times.push_back(total.wall_seconds() - before);
  }
  return {median(std::move(times)), first.wall_seconds(), total.cores()};
}

}  // namespace eigentile::bench
