#include "bench/share/command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <eigentile/error.hpp>
#include <eigentile/settings.hpp>
#include <eigentile/sharing.hpp>
#include <map>
#include <memory>

#include "bench/share/scenarios.hpp"
#include "bench/share/worker.hpp"

namespace eigentile::bench {
namespace {

constexpr const char* manual = R"(Every process calls eigh in a loop: in fp64 on the CPU, except in "gpu".

Scenarios:
  throughput  P unconfigured processes, against P with hand-set budgets and the ledger off
  openblas    four unconfigured processes, against four that call OpenBLAS with hand-set threads
  lone        one process with the ledger, against one without, in short turns
  gpu         four processes with fp32 data on the GPU and a budget of 0, against four that call cuSOLVER
  reaction    how soon a busy process follows when a second one arrives, finishes, is stopped or is killed
  timeline    a CSV file of cores per process as four come and go, in seven phases of --seconds each

A measurement starts when every process has finished one solve. A solve that straddles its start or its end
counts in proportion. "smallest part" is the slowest process's rate over the mean, in the worst round.
A sample is oversubscribed if more of the processes' threads, of any kind, are runnable than there are
cores.

A reaction has two times: until the ledger shows the new shares, and until the first process's runnable
threads are also down to its half, or two above it. The second includes any wait for parallel work:
"lull alone" is the longest such wait in one solve that has all the cores.)";

const std::map<std::string, void (*)(const share::Options&, Index)> scenarios{
    {"throughput", share::compare_with_hand_set_budgets},
    {"openblas", share::compare_with_openblas},
    {"lone", share::compare_lone_process},
    {"gpu", share::compare_with_cusolver},
    {"reaction", share::time_reactions},
    {"timeline", share::record_timeline}};

struct Arguments {
  std::vector<std::string> scenarios;
  share::Options options;
};

void run(Arguments arguments) {
  if (const auto reason = why_ledger_is_unusable()) throw ResourceError("no ledger: " + *reason);
  // As the workers will find it.
  unsetenv("OMP_NUM_THREADS");
  set_cpu_budget("auto");
  arguments.options.cores = cpu_budget();
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  fmt::print("{} cores, {:g} s per measurement\n", arguments.options.cores, arguments.options.seconds);
  // These two print other things, and the rest share one table.
  std::ranges::stable_partition(
      arguments.scenarios, [](const std::string& name) { return name != "reaction" && name != "timeline"; });
  for (const std::string& name : arguments.scenarios) {
    for (const Index order : arguments.options.orders) scenarios.at(name)(arguments.options, order);
  }
}

}  // namespace

void add_share_command(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  share::Options& options = arguments->options;
  CLI::App& command = *app.add_subcommand("share", "Several processes on one machine");
  command.add_option("scenarios", arguments->scenarios, "What to measure; see below")
      ->required()
      ->check(CLI::IsMember(scenarios));
  const auto add_list = [&](const char* name, auto& list, int most, const char* description) {
    command.add_option(name, list, description)
        ->delimiter(',')
        ->check(CLI::Range(1, most))
        ->capture_default_str();
  };
  add_list("--orders", options.orders, 40'000, "Of the matrices");
  add_list("--processes", options.processes, 1024, "The values of P");
  add_list("--factors", options.factors, 1024, "Hand-set thread counts to try, as multiples of cores / P");
  command.add_option("--seconds", options.seconds, "The length of one measurement")
      ->check(CLI::Range(0.01, 3600.0))
      ->capture_default_str();
  command
      .add_option("--rounds", options.rounds,
                  "Repeats, in which the sides take turns; not of lone or timeline")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  command.add_option("--save", options.csv_path, "The timeline's file")->capture_default_str();
  command.footer(manual);
  command.callback([arguments] { run(*arguments); });
  app.add_subcommand("share-worker")->group("")->callback(share::run_worker);
}

}  // namespace eigentile::bench
