// Cores per process over time, as four come and go. scripts/plot_shares.py draws it.
#include <fmt/format.h>

#include <array>
#include <csignal>
#include <deque>
#include <eigentile/error.hpp>
#include <fstream>
#include <thread>

#include "bench/share/process.hpp"
#include "bench/share/scenarios.hpp"

namespace eigentile::bench::share {
namespace {

constexpr int rows_per_phase = 16;
constexpr int phases = 7;

/// The phases in which a process has work.
struct Stay {
  int first;
  int last;
  bool is_killed;
};
constexpr std::array<Stay, 4> stays{{{0, 5, false}, {1, 3, false}, {2, 4, true}, {3, 6, false}}};

/// The mean of each process's running threads, from now until `end`.
std::array<double, stays.size()> sample_until(double end, const std::deque<Process>& processes) {
  std::array<double, stays.size()> running{};
  int samples = 0;
  for (; samples == 0 || now() < end; ++samples) {
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
    for (std::size_t k = 0; k < stays.size(); ++k) running[k] += processes[k].running_threads();
  }
  for (double& sum : running) sum /= samples;
  return running;
}

}  // namespace

void record_timeline(const Options& options, Index order) {
  std::ofstream csv(options.csv_path);
  if (!csv) throw InvalidArgument("cannot write " + options.csv_path);
  csv << "seconds,process,share,running\n";
  std::deque<Process> processes;
  while (processes.size() < stays.size()) processes.emplace_back(Setup{Library::ours, order});
  for (Process& process : processes) {
    process.wait_until([&] { return process.controls().ready.load(); });
    process.watch_threads();
  }

  const double start = now();
  for (int row = 0; row < phases * rows_per_phase; ++row) {
    const int phase = row / rows_per_phase;
    for (std::size_t k = 0; k < stays.size(); ++k) {
      processes[k].controls().paused = phase < stays[k].first || phase > stays[k].last;
      if (stays[k].is_killed && phase > stays[k].last) processes[k].signal(SIGKILL);
    }
    const auto running = sample_until(start + (row + 1) * options.seconds / rows_per_phase, processes);
    const LedgerContents ledger = read_ledger();
    const double seconds = now() - start;
    for (std::size_t k = 0; k < stays.size(); ++k) {
      csv << seconds << ',' << static_cast<char>('A' + k) << ',' << processes[k].share_in(ledger) << ','
          << running[k] << '\n';
    }
  }
  if (!csv.flush()) throw ResourceError("cannot write " + options.csv_path);
  fmt::print("timeline   n={:<5} written to {}\n", order, options.csv_path);
}

}  // namespace eigentile::bench::share
