// The scenarios that count solves.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <span>
#include <thread>

#include "bench/share/process.hpp"
#include "bench/share/scenarios.hpp"

namespace eigentile::bench::share {
namespace {

/// The rivals are compared on a machine that four processes share.
constexpr int rival_processes = 4;
/// No multiple of the ledger's beat.
constexpr std::chrono::milliseconds sample_interval(13);

struct Throughput {
  double solves_per_second = 0;
  /// What the slowest process got, over an equal part.
  double smallest_part = 1;
  double cores_used = 0;
  int samples = 0;
  int oversubscribed_samples = 0;

  /// Rates are means over the rounds, and the smallest parts are those of the worst round.
  void add_round(const Throughput& round, int rounds) {
    solves_per_second += round.solves_per_second / rounds;
    cores_used += round.cores_used / rounds;
    smallest_part = std::min(smallest_part, round.smallest_part);
    samples += round.samples;
    oversubscribed_samples += round.oversubscribed_samples;
  }
};

void set_window(const Process& process, double start, double end) {
  process.controls().window_end = end;
  process.controls().window_start = start;
}

Throughput rates_of(const Process& process, const Options& options) {
  return {.solves_per_second = process.controls().solves_in_window / options.seconds,
          .cores_used = process.controls().cpu_seconds_in_window / options.seconds};
}

/// Lets a paused process solve for a window of so many seconds, and pauses it again.
void take_turn(const Process& process, double seconds) {
  Controls& controls = process.controls();
  controls.paused = false;
  process.wait_until([&] { return controls.solving.load(); });
  const double start = now();
  set_window(process, start, start + seconds);
  process.wait_until([&] { return now() >= start + seconds; });
  controls.paused = true;
  process.wait_until([&] { return !controls.solving; });
}

/// Starts them together, and returns when each has finished a solve. They keep going.
std::deque<Process> start_warm(const Setup& setup, int count) {
  std::deque<Process> processes;
  for (int k = 0; k < count; ++k) processes.emplace_back(setup);
  for (Process& process : processes) process.wait_until([&] { return process.controls().ready.load(); });
  for (Process& process : processes) process.controls().paused = false;
  for (Process& process : processes)
    process.wait_until([&] { return process.controls().last_solve_end > 0; });
  return processes;
}

/// Both sides of a comparison are sampled alike, as sampling takes CPU time too.
Throughput measure(const Setup& setup, int count, const Options& options) {
  std::deque<Process> processes = start_warm(setup, count);
  const bool samples_threads = count > 1 && count <= options.cores && setup.library <= Library::openblas;
  if (samples_threads) std::ranges::for_each(processes, &Process::watch_threads);
  const double start = now() + 0.01;
  const double end = start + options.seconds;
  for (const Process& process : processes) set_window(process, start, end);

  Throughput result;
  for (; now() < end; std::this_thread::sleep_for(sample_interval)) {
    if (!samples_threads) continue;
    int running = 0;
    for (const Process& process : processes) running += process.running_threads();
    ++result.samples;
    if (running > options.cores) ++result.oversubscribed_samples;
  }

  double slowest = Controls::never;
  for (const Process& process : processes) {
    process.wait_until([&] { return process.controls().last_solve_end >= end; });
    const Throughput own = rates_of(process, options);
    result.solves_per_second += own.solves_per_second;
    result.cores_used += own.cores_used;
    slowest = std::min(slowest, own.solves_per_second);
  }
  result.smallest_part = slowest * count / result.solves_per_second;
  return result;
}

Setup hand_set(Index order, int budget) {
  return {Library::ours,
          order,
          {"EIGENTILE_GPUS=none", "EIGENTILE_LEDGER=off", "EIGENTILE_CPU_BUDGET=" + std::to_string(budget)}};
}

/// A machine's speed drifts, so the setups take turns, and each round begins with another.
std::vector<Throughput> measure_in_rounds(const std::vector<Setup>& setups, int count,
                                          const Options& options) {
  std::vector<Throughput> results(setups.size());
  for (int round = 0; round < options.rounds; ++round) {
    for (std::size_t turn = 0; turn < setups.size(); ++turn) {
      const std::size_t k = (round + turn) % setups.size();
      results[k].add_round(measure(setups[k], count, options), options.rounds);
    }
  }
  return results;
}

struct Contest {
  Throughput ours;
  Throughput best_rival;
  int rival_threads = 0;
};

Contest against_hand_set(Index order, int count, const Options& options,
                         const std::function<Setup(int)>& rival_with) {
  const auto threads = [&](int factor) {
    return std::min(options.cores, factor * std::max(1, options.cores / count));
  };
  std::vector<Setup> setups{{Library::ours, order}};
  for (const int factor : options.factors) setups.push_back(rival_with(threads(factor)));
  const std::vector<Throughput> results = measure_in_rounds(setups, count, options);
  const auto rivals = std::span(results).subspan(1);
  const auto best = std::ranges::max_element(rivals, {}, &Throughput::solves_per_second);
  return {results.front(), *best, threads(options.factors[best - rivals.begin()])};
}

void print_row(Index order, int count, const Throughput& ours, const std::string& rival_name,
               const Throughput& rival) {
  [[maybe_unused]] static const int heading = std::puts(
      "\n| Order | Processes | Solves/s | Cores | Against | Its solves/s | Its cores | Ratio | Smallest part "
      "| Oversubscribed samples |\n|--:|--:|--:|--:|---|--:|--:|--:|--:|--:|");
  fmt::print("| {} | {} | {:.1f} | {:.1f} | {} | {:.1f} | {:.1f} | {:.2f} | {:.0f}% | {} |\n", order, count,
             ours.solves_per_second, ours.cores_used, rival_name, rival.solves_per_second, rival.cores_used,
             ours.solves_per_second / rival.solves_per_second, 100 * ours.smallest_part,
             ours.samples > 0 ? fmt::format("{} of {}", ours.oversubscribed_samples, ours.samples) : "");
}

}  // namespace

void compare_with_hand_set_budgets(const Options& options, Index order) {
  for (const int count : options.processes) {
    const auto [ours, rival, threads] =
        against_hand_set(order, count, options, [&](int budget) { return hand_set(order, budget); });
    print_row(order, count, ours, fmt::format("a budget of {} each", threads), rival);
  }
}

void compare_with_openblas(const Options& options, Index order) {
  const auto [ours, rival, threads] = against_hand_set(order, rival_processes, options, [&](int each) {
    return Setup{Library::openblas, order, {"OPENBLAS_NUM_THREADS=" + std::to_string(each)}};
  });
  print_row(order, rival_processes, ours, fmt::format("OpenBLAS, {} threads each", threads), rival);
}

void compare_lone_process(const Options& options, Index order) {
  // The difference is smaller than a machine's drift, so the two take short turns.
  constexpr int turns = 8;
  const Process with_ledger({Library::ours, order});
  const Process without(hand_set(order, options.cores));
  for (const Process* process : {&with_ledger, &without}) {
    process->wait_until([&] { return process->controls().ready.load(); });
  }
  for (int turn = 0; turn <= turns; ++turn) {
    // The first is the warm-up.
    for (const Process* process : {&with_ledger, &without})
      take_turn(*process, turn == 0 ? 0 : options.seconds / turns);
  }
  print_row(order, 1, rates_of(with_ledger, options), "the ledger off", rates_of(without, options));
}

void compare_with_cusolver(const Options& options, Index order) {
  const std::vector<Throughput> results = measure_in_rounds(
      {{Library::ours_on_gpu, order, {"EIGENTILE_CPU_BUDGET=0"}}, {Library::cusolver, order, {}}},
      rival_processes, options);
  print_row(order, rival_processes, results[0], "cuSOLVER, on the GPU", results[1]);
}

}  // namespace eigentile::bench::share
