#include "bench/runtime/task_chain.hpp"

#include <eigentile/operation.hpp>

#include "bench/common/matrices.hpp"

namespace eigentile::bench {
namespace {

struct EmptyTask {
  static Cost cost(InOut<float> /*baton*/) { return {}; }
  static void run(const Context& /*context*/, InOut<float> /*baton*/) {}
};

}  // namespace

void measure_task_chain(Device data, const Repeats& repeats, Result& result) {
  const Index length = result.row.rows;
  const TiledMatrix<float> baton(make_matrix<float>(1, 1, data, Identity{}));
  Report report;
  const auto run_chain = [&] {
    Operation chain("tasks", data);
    chain.stage("chain");
    for (Index task = 0; task < length; ++task) chain.submit<EmptyTask>(baton);
    report = chain.wait();
  };

  Timing timing = time_repeatedly([&](Stopwatch& watch) { watch.time(run_chain); }, repeats);
  timing.median_seconds /= static_cast<double>(length);
  timing.first_seconds /= static_cast<double>(length);
  result.ours.timing = timing;
  result.note = report.scheduled ? "per task, through the scheduler" : "per task, inline";
  result.report = report;
}

}  // namespace eigentile::bench
