// eigentile-time-tasks: runs the graphs of one and of several GPUs on one real GPU, and saves their tasks'
// times.
#include <CLI/CLI.hpp>
#include <iostream>
#include <mutex>
#include <random>

#include "algorithms/graph/plan.hpp"
#include "bench/simulate/task_times.hpp"
#include "bench/simulate/works.hpp"
#include "runtime/place/cost_model.hpp"
#include "runtime/trace/wording.hpp"
#include "tests/support/replaced.hpp"

namespace eigentile::simulate {
namespace {

struct Options {
  std::vector<std::string> works{"qr", "eigh", "svd", "batch", "matmul"};
  std::vector<int> gpus{1, 2, 4, 8};
  Index order = 32768;
  std::string file;
  bool append = false;
};

struct Log {
  std::mutex mutex;
  TaskTimes times;
  bool is_open = false;
};

Log& task_log() {
  static auto& instance = *new Log;
  return instance;
}

/// Noise that repeats with a prime period is quick to make, and solved as a random matrix is.
Matrix<double> make_input(Index order) {
  constexpr Index period = 4'000'037;
  const Matrix<double> noise(period, 1);
  std::ranges::generate(
      noise, [random = std::mt19937(order)]() mutable { return std::normal_distribution()(random); });
  const Matrix<double> resident = noise.to(Device::gpu());
  Matrix<double> a(order, order, Device::gpu());
  for (Index done = 0; done < a.size(); done += period) {
    detail::copy_bytes(a.data() + done, a.device(), resident.data(), a.device(),
                       std::min(period, a.size() - done) * sizeof(double));
  }
  return a;
}

/// The solvers get the plans of so many GPUs.
int gpus_planned_for = 1;

void call(const std::string& name, int gpus, const Matrix<double>& a) {
  gpus_planned_for = gpus;
  works().at(name).call(a.view());
}

void time_tasks(const Options& options) {
  set_cpu_budget(0);
  set_gpus("0");
  set_cache_directory("");
  Log& log = task_log();
  const runtime::Gpu& gpu = runtime::start_gpu(0);
  if (options.append) log.times = TaskTimes::load(options.file);
  log.times.model = {gpu.info().name, gpu.info().memory, gpu.limits(), gpu.speed()};
  // Loads the kernels.
  const Matrix<double> small = make_input(std::min<Index>(options.order, 3000));
  for (const std::string& work : options.works) call(work, 2, small);

  const Matrix<double> a = make_input(options.order);
  log.is_open = true;
  std::cout << "| Work | Planned for GPUs | s on one " << gpu.info().name << " |\n|---|--:|--:|\n";
  for (const std::string& work : options.works) {
    for (const int gpus : options.gpus) {
      if (gpus != options.gpus[0] && !works().at(work).is_tiled) continue;
      call(work, gpus, a);
      std::cout << "| " << work << " | " << gpus << " | " << last_report().seconds << " |\n" << std::flush;
      log.times.save(options.file);
    }
  }
}

int run(int argc, char** argv) {
  CLI::App app("Times the tasks that eigentile-simulate will meet, on one GPU.");
  Options options;
  app.option_defaults()->always_capture_default()->delimiter(',');
  app.add_option("works", options.works)->check(CLI::IsMember(works()));
  app.add_option("--gpus", options.gpus, "Whose plans to run")
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 64));
  app.add_option("--order", options.order)->check(CLI::Range(member_order, Index{1} << 17));
  app.add_option("--save", options.file)->required();
  app.add_flag("--append", options.append, "Keep what the file has");
  CLI11_PARSE(app, argc, argv);
  time_tasks(options);
  return 0;
}

}  // namespace
}  // namespace eigentile::simulate

/// Takes the place of the library's own, through which every task's time passes.
void eigentile::runtime::CostModel::record(const Task& task, const Gpu* /*gpu*/, double seconds) noexcept {
  simulate::Log& log = simulate::task_log();
  const std::lock_guard lock(log.mutex);
  if (log.is_open) log.times.add(codelet_name(task.body->codelet().name()), task.cost, seconds);
}

/// Takes the place of the library's planner, and asks that as if there were more GPUs.
eigentile::algorithms::Plan eigentile::algorithms::make_plan(const Shape& shape,
                                                             const runtime::Placement& placement,
                                                             std::optional<Tiling> tiling) {
  runtime::Placement pretended = placement;
  if (const int gpus = simulate::gpus_planned_for; gpus > 1) {
    pretended.peers.assign(gpus - 1, placement.gpu);
    pretended.memory_limits.assign(gpus, runtime::MemoryPool::unlimited);
  }
  return test::replaced<make_plan>()(shape, pretended, tiling);
}

int main(int argc, char** argv) {
  try {
    return eigentile::simulate::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "eigentile-time-tasks: " << error.what() << '\n';
    return 1;
  }
}
