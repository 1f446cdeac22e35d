// eigentile-simulate: how the library's own graphs would scale on GPUs that are not there.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <eigentile/eigentile.hpp>
#include <iostream>

#include "bench/simulate/recorder.hpp"
#include "bench/simulate/replay.hpp"
#include "bench/simulate/works.hpp"

namespace eigentile::simulate {
namespace {

/// Four fifths of the nominal rates of NVLink 4 and of PCIe 5 x16.
constexpr std::array links{Link{"NVLink", 360e9, 5e-6, true}, Link{"PCIe", 50e9, 10e-6}};
constexpr double most_uneven = 0.25;

struct Options {
  std::vector<std::string> works{"qr", "eigh", "svd", "batch", "matmul"};
  std::vector<int> gpus{1, 2, 4, 8};
  Index order = 32768;
  std::string times;
  bool host_data = false;
  std::optional<std::size_t> memory;
};

struct Row {
  std::string work;
  /// Those that the planner took, and how far the flops of any are from an equal part.
  std::size_t gpus_used = 0;
  double unevenness = 0;
};

Row row_of_last_call(const std::string& work) {
  const Report report = last_report();
  const auto used = std::span(report.devices).subspan(1);
  Row row{work, used.size()};
  double mean = 0;
  for (const DeviceReport& gpu : used) mean += gpu.flops / static_cast<double>(used.size());
  for (const DeviceReport& gpu : used)
    row.unevenness = std::max(row.unevenness, std::abs(gpu.flops / mean - 1));
  return row;
}

/// Whether the flops were shared evenly.
bool simulate(const Options& options) {
  set_cpu_budget(0);
  set_ledger("off");
  set_cache_directory("");
  if (options.memory) set_gpu_memory_limit(*options.memory);
  if (!options.times.empty()) use_task_times(TaskTimes::load(options.times));
  const Index n = options.order;
  const auto addresses = reserve_addresses(static_cast<std::size_t>(n * n) * sizeof(double));
  const Input a{
      static_cast<double*>(addresses.get()), n, n, 1, n, options.host_data ? Device::host() : Device::gpu()};

  std::vector<Row> rows;
  std::vector<Script> scripts;
  for (const std::string& work : options.works) {
    for (const Link& link : links) {
      for (const int gpus : options.gpus) {
        scripts.push_back(record(gpus, link, [&] { works().at(work).call(a); }));
        rows.push_back(row_of_last_call(work));
      }
    }
  }
  const std::vector<double> seconds = replay(scripts);

  std::cout << "SIMULATED: fp64, order " << n << ", data on " << (options.host_data ? "the host" : "GPU 0")
            << "\n\n| Work | Link | GPUs | used | s | speed-up | flops uneven by | task times measured |\n"
            << "|---|---|--:|--:|--:|--:|--:|--:|\n";
  for (std::size_t k = 0; k < rows.size(); ++k) {
    std::cout << fmt::format("| {} | {} | {} | {} | {:.3f} | {:.2f} | {:.0f}% | {:.0f}% |\n", rows[k].work,
                             scripts[k].link.name, scripts[k].gpus, rows[k].gpus_used, seconds[k],
                             seconds[k - k % options.gpus.size()] / seconds[k], 100 * rows[k].unevenness,
                             100 * scripts[k].measured_part);
  }
  return std::ranges::all_of(rows, [](const Row& row) { return row.unevenness <= most_uneven; });
}

int run(int argc, char** argv) {
  CLI::App app(
      "Simulates one call on several GPUs. It fails if a GPU's flops are over 25% from an equal "
      "part.");
  Options options;
  app.option_defaults()->always_capture_default()->delimiter(',');
  app.add_option("works", options.works, "A batch is eigh of order 200, with as many entries in all")
      ->check(CLI::IsMember(works()));
  app.add_option("--gpus", options.gpus, "Speed-ups are over the first")
      ->allow_extra_args(false)
      ->check(CLI::Range(1, most_gpus));
  app.add_option("--order", options.order)->check(CLI::Range(member_order, Index{1} << 17));
  app.add_option("--times", options.times, "From eigentile-time-tasks. Otherwise the estimates for an H100");
  app.add_flag("--host-data", options.host_data, "Pageable, and otherwise on GPU 0");
  app.add_option("--memory", options.memory, "The cap on each GPU")->transform(CLI::AsSizeValue(false));
  CLI11_PARSE(app, argc, argv);
  return simulate(options) ? 0 : 1;
}

}  // namespace
}  // namespace eigentile::simulate

int main(int argc, char** argv) {
  try {
    return eigentile::simulate::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "eigentile-simulate: " << error.what() << '\n';
    return 1;
  }
}
