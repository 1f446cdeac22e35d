#include "bench/runtime/gpus_command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <bit>
#include <eigentile/memory.hpp>
#include <eigentile/settings.hpp>
#include <iostream>
#include <limits>
#include <map>

#include "bench/common/accuracy.hpp"
#include "bench/common/machine.hpp"
#include "bench/solvers/our_solver.hpp"

namespace eigentile::bench {
namespace {

constexpr std::size_t no_cap = std::numeric_limits<std::size_t>::max();

struct Options {
  std::vector<std::string> works{"qr", "eigh", "svd"};
  Index order = 32768;
  bool host_data = false;
  std::optional<std::size_t> memory;
  int repeats = 1;
};

const std::map<std::string, Work>& works() {
  static const std::map<std::string, Work> all{{"qr", Work::qr}, {"eigh", Work::eigh}, {"svd", Work::svd}};
  return all;
}

struct Setup {
  std::string gpus;
  std::size_t memory = no_cap;
};

/// One GPU with no cap, and then twice as many each time.
std::vector<Setup> setups_for(const Options& options) {
  set_gpus("all");
  const std::size_t available = system_info().gpus.size();
  std::vector<Setup> setups{{"0"}};
  std::string gpus;
  for (std::size_t count = 1; count <= available; ++count) {
    gpus += (count == 1 ? "" : ",") + std::to_string(count - 1);
    const bool is_wanted = std::has_single_bit(count) || count == available;
    if (is_wanted && (count > 1 || options.memory)) setups.push_back({gpus, options.memory.value_or(no_cap)});
  }
  return setups;
}

/// Every result is held to the accuracy of the first.
bool measure(Work work, const std::vector<Setup>& setups, const Options& options) {
  const auto a =
      make_matrix<double>(options.order, options.order, Device::gpu(), Gaussian{is_hermitian(work)});
  const Matrix<double> input = on(options.host_data ? Device::host() : Device::gpu(), a);
  std::optional<std::pair<double, Accuracy>> first;
  bool passed = true;
  for (const Setup& setup : setups) {
    set_gpus(setup.gpus);
    release_cached_memory();
    // The checker's own copy of the input lies on GPU 0, and is not the solver's.
    const std::size_t checkers = options.host_data ? memory_usage(Device::gpu()).in_use : 0;
    set_gpu_memory_limit(setup.memory == no_cap ? no_cap : setup.memory + checkers);
    OurSolver<double> solver(work, input, a.device());
    const Timing timing =
        time_repeatedly([&](Stopwatch& watch) { solver.solve(watch); }, {0, options.repeats});
    const std::string reason = last_report().reason;
    set_gpu_memory_limit(no_cap);
    const Accuracy accuracy = accuracy_of(work, a, solver.finish());
    if (!first) first = {timing.median_seconds, accuracy};
    const std::string fault = find_fault(work, accuracy, first->second);
    std::cout << fmt::format("| {} | {:.3f} | {:.2f} | {:.2f} | {}{} |\n", name_of(work),
                             timing.median_seconds, first->first / timing.median_seconds, timing.cores,
                             reason, fault.empty() ? "" : ". WRONG: " + fault)
              << std::flush;
    passed &= fault.empty();
  }
  return passed;
}

}  // namespace

void add_gpus_command(CLI::App& app, bool& passed) {
  const auto options = std::make_shared<Options>();
  CLI::App* command =
      app.add_subcommand("gpus", "One fp64 problem on 1, 2, 4 and all GPUs, or under a memory cap");
  command->option_defaults()->always_capture_default();
  command->add_option("works", options->works)->check(CLI::IsMember(works()));
  command->add_option("--order", options->order)->check(CLI::Range(1, 1 << 20));
  command->add_flag("--host-data", options->host_data, "Otherwise the data is on GPU 0");
  command->add_option("--memory", options->memory, "The cap on each GPU, after a first row with none")
      ->transform(CLI::AsSizeValue(false));
  command->add_option("--repeats", options->repeats, "After one warm-up call")->check(CLI::Range(1, 1 << 20));
  command->callback([options, &passed] {
    for (const std::string& line : describe_machine(select_platform(Target::gpu, {})))
      std::cout << line << '\n';
    const std::vector<Setup> setups = setups_for(*options);
    std::cout << "\n| Work | s | speed-up | cores | Where |\n|---|--:|--:|--:|---|\n";
    for (const std::string& work : options->works) passed &= measure(works().at(work), setups, *options);
  });
}

}  // namespace eigentile::bench
