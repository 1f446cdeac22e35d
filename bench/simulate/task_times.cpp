#include "bench/simulate/task_times.hpp"

#include <algorithm>
#include <cmath>
#include <eigentile/error.hpp>
#include <fstream>
#include <iomanip>

#include "bench/common/timing.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::simulate {
namespace {

constexpr std::string_view format = "eigentile task times, version 1";

}  // namespace

TaskTimes::Kind TaskTimes::kind_of(const Cost& cost) {
  const auto size_of = [](double amount) { return std::lround(2 * std::log2(1 + amount)); };
  return {size_of(cost.flops), size_of(cost.bytes), size_of(cost.gpu_steps)};
}

double TaskTimes::prior_seconds(const Cost& cost) const {
  return runtime::prior_gpu_seconds(cost, model.speed.single_flops, model.speed.bytes_per_second);
}

void TaskTimes::add(const std::string& codelet, const Cost& cost, double seconds) {
  ratios_[codelet][kind_of(cost)].push_back(seconds / prior_seconds(cost));
}

TaskTimes::Estimate TaskTimes::estimate(const std::string& codelet, const Cost& cost) const {
  const auto timed = ratios_.find(codelet);
  if (timed == ratios_.end()) return {prior_seconds(cost)};
  const Kind kind = kind_of(cost);
  // Less than this takes no longer than a launch.
  const Kind least = kind_of({1e6, 1e6, 0});
  // The largest difference, and then their sum.
  const auto distance = [&](const auto& entry) {
    std::pair<long, long> total;
    for (std::size_t k = 0; k < kind.size(); ++k) {
      const long difference = std::abs(std::max(entry.first[k], least[k]) - std::max(kind[k], least[k]));
      total = {std::max(total.first, difference), total.second + difference};
    }
    return total;
  };
  const auto& nearest = *std::ranges::min_element(timed->second, {}, distance);
  return {bench::median(nearest.second) * prior_seconds(cost), distance(nearest).first <= 2};
}

void TaskTimes::save(const std::filesystem::path& file) const {
  std::ofstream output(file);
  output << format << '\n'
         << std::quoted(model.name) << ' ' << model.memory << ' ' << model.limits.multiprocessors << ' '
         << model.limits.shared_memory << ' ' << model.speed.single_flops << ' ' << model.speed.double_flops
         << ' ' << model.speed.bytes_per_second << '\n'
         << std::setprecision(3);
  for (const auto& [codelet, kinds] : ratios_) {
    for (const auto& [kind, ratios] : kinds)
      output << std::quoted(codelet) << ' ' << kind[0] << ' ' << kind[1] << ' ' << kind[2] << ' '
             << bench::median(ratios) << '\n';
  }
  if (!output.flush()) throw InvalidArgument("cannot write " + file.string());
}

TaskTimes TaskTimes::load(const std::filesystem::path& file) {
  std::ifstream input(file);
  TaskTimes times;
  GpuModel& model = times.model;
  std::string heading;
  std::getline(input, heading);
  input >> std::quoted(model.name) >> model.memory >> model.limits.multiprocessors >>
      model.limits.shared_memory >> model.speed.single_flops >> model.speed.double_flops >>
      model.speed.bytes_per_second;
  for (std::string codelet; input && !(input >> std::ws).eof();) {
    Kind kind{};
    double ratio = 0;
    input >> std::quoted(codelet) >> kind[0] >> kind[1] >> kind[2] >> ratio;
    times.ratios_[codelet][kind] = {ratio};
  }
  if (heading != format || !input)
    throw InvalidArgument(file.string() + " is not a file of " + std::string(format));
  return times;
}

}  // namespace eigentile::simulate
