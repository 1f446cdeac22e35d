#include "bench/runtime/trace_command.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <eigentile/eigh.hpp>
#include <eigentile/settings.hpp>
#include <fstream>
#include <iostream>

#include "bench/common/machine.hpp"
#include "bench/common/matrices.hpp"
#include "bench/common/timing.hpp"

namespace eigentile::bench {
namespace {

constexpr Index small_order = 32;
constexpr Index ring_events = 65536;
constexpr int blocks = 5;

struct Options {
  std::string target = "cpu";
  Index order = 4096;
  int repeats = 5;
  int calls = 10'000;
};

void trace(bool on) { set_trace(on ? "/dev/null" : "", ring_events); }

double seconds_to_solve(const Matrix<double>& a) {
  Stopwatch watch;
  watch.time([&] { eigh(a); });
  return watch.wall_seconds();
}

double resident_kib() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1024;
}

/// In turns, so that a drift of the machine's speed hits both alike.
void measure_overhead(const Options& options, Device data) {
  const auto a = make_matrix<double>(options.order, options.order, data, Gaussian{true});
  seconds_to_solve(a);
  std::vector<double> plain;
  std::vector<double> traced;
  for (int k = 0; k < 2 * options.repeats; ++k) {
    trace(k % 2 == 1);
    (k % 2 == 1 ? traced : plain).push_back(seconds_to_solve(a));
  }
  const Report report = last_report();
  std::cout << fmt::format("eigh f64 {}, {} tasks: {:.2f} ms, traced {:.2f} ms, cost {:.2f}%\n",
                           options.order, report.cpu_tasks + report.gpu_tasks, 1e3 * median(plain),
                           1e3 * median(traced), 100 * (median(traced) / median(plain) - 1));
}

void measure_growth(const Options& options, Device data) {
  const auto a = make_matrix<double>(small_order, small_order, data, Gaussian{true});
  const auto print_block = [&](const std::string& name) {
    std::vector<double> times(options.calls / blocks);
    for (double& time : times) time = seconds_to_solve(a);
    std::cout << fmt::format("  {:<24}{:.2f} us a call, resident {:.0f} KiB\n", name,
                             1e6 * median(std::move(times)), resident_kib());
  };
  std::cout << "eigh f64 " << small_order << ", with a ring of " << ring_events << " events that is full:\n";
  trace(false);
  print_block("not traced");
  trace(true);
  // A call records an event for itself, and at least one for each task.
  const Report report = last_report();
  for (Index events = 0; events < ring_events; events += 1 + report.cpu_tasks + report.gpu_tasks) eigh(a);
  for (int k = 1; k <= blocks; ++k)
    print_block("up to traced call " + std::to_string(k * (options.calls / blocks)));
  trace(false);
}

}  // namespace

void add_trace_command(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand("trace", "What tracing costs one large call, and many small ones");
  command->option_defaults()->always_capture_default();
  command->add_option("--on", options->target, "The platform")->check(CLI::IsMember({"cpu", "gpu"}));
  command->add_option("--order", options->order, "Of the large eigh")->check(CLI::Range(1, 1 << 20));
  command->add_option("--repeats", options->repeats, "Of the large eigh, each way")
      ->check(CLI::Range(1, 1 << 20));
  command->add_option("--calls", options->calls, "Traced small calls")->check(CLI::Range(blocks, 1 << 30));
  command->callback([options] {
    const Platform platform = select_platform(options->target == "gpu" ? Target::gpu : Target::cpu, {});
    for (const std::string& line : describe_machine(platform)) std::cout << line << '\n';
    measure_overhead(*options, platform.data());
    measure_growth(*options, platform.data());
  });
}

}  // namespace eigentile::bench
