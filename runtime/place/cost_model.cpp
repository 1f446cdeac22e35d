#include "runtime/place/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <random>

#include "runtime/config/settings.hpp"
#include "runtime/os/text.hpp"

namespace eigentile::runtime {
namespace {

namespace fs = std::filesystem;

/// The version is in the name, so that releases which share a cache directory leave each other's alone.
constexpr const char* cache_file_name = "task-speeds-v1.tsv";
constexpr double largest_factor = 1e4;
constexpr std::uintmax_t largest_cache_bytes = 4 << 20;

std::string cpu_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace

double prior_cpu_seconds(const Cost& cost) {
  constexpr double overhead = 1e-6;
  constexpr double flops_per_second = 30e9;
  constexpr double bytes_per_second = 10e9;
  return overhead + std::max(cost.flops / flops_per_second, cost.bytes / bytes_per_second);
}

double prior_gpu_seconds(const Cost& cost, double flops_per_second, double bytes_per_second) {
  constexpr double step_seconds = 4e-6;
  return (1 + cost.gpu_steps) * step_seconds +
         std::max(cost.flops / flops_per_second, cost.bytes / bytes_per_second);
}

int size_class_of(double prior_seconds) { return std::ilogb(prior_seconds) / 2; }

double Corrections::factor(const Key& key) const {
  const auto entry = factors_.find(key);
  return entry == factors_.end() ? 1 : entry->second;
}

void Corrections::record(const Key& key, double ratio, bool is_reliable) {
  auto entry = factors_.find(key);
  if (entry == factors_.end()) entry = factors_.emplace(key, 1.0).first;
  const double surprise = ratio / entry->second;
  const double step = is_reliable ? std::pow(std::clamp(surprise, 0.25, 4.0), 0.75)
                                  : std::pow(std::clamp(surprise, 0.5, 2.0), 0.25);
  entry->second = std::clamp(entry->second * step, 1 / largest_factor, largest_factor);
}

void Corrections::load(const fs::path& file) {
  // Only a regular file has a size: opening a pipe would block.
  std::error_code error;
  if (fs::file_size(file, error) > largest_cache_bytes || error) return;
  std::ifstream input(file);
  for (std::string line; std::getline(input, line);) {
    const auto fields = split_at('\t', line);
    if (fields.size() != 4) continue;
    const auto size = parse_number<int>(fields[2]);
    const auto factor = parse_number<double>(fields[3]);
    if (size && factor && *factor >= 1 / largest_factor && *factor <= largest_factor) {
      factors_.emplace(Key{fields[0], fields[1], *size}, *factor);
    }
  }
}

void Corrections::save(const fs::path& file) const {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  // Other processes may be saving too: each renames a whole file of its own into place.
  const fs::path draft = file.string() + "." + std::to_string(std::random_device()());
  std::ofstream output(draft);
  output.imbue(std::locale::classic());
  for (const auto& [key, factor] : factors_) {
    output << std::get<0>(key) << '\t' << std::get<1>(key) << '\t' << std::get<2>(key) << '\t' << factor
           << '\n';
  }
  output.close();
  if (output) fs::rename(draft, file, error);
  fs::remove(draft, error);
}

CostModel::CostModel() : cpu_name_(cpu_name()) {
  const std::string directory = cache_directory();
  if (directory.empty()) return;
  file_ = fs::path(directory) / cache_file_name;
  corrections_.load(file_);
  std::atexit([] { cost_model().save(); });
}

void CostModel::save() noexcept {
  try {
    const std::lock_guard lock(mutex_);
    corrections_.save(file_);
  } catch (const std::exception&) {
    return;  // The cache only saves time.
  }
}

CostModel::Prior CostModel::prior(const Task& task, const Gpu* gpu) const {
  const double seconds =
      gpu == nullptr ? prior_cpu_seconds(task.cost)
                     : prior_gpu_seconds(task.cost, gpu->speed().single_flops, gpu->speed().bytes_per_second);
  return {
      {gpu == nullptr ? cpu_name_ : gpu->info().name, task.body->codelet().name(), size_class_of(seconds)},
      seconds};
}

double CostModel::seconds(const Task& task, const Gpu* gpu) {
  const auto [key, seconds] = prior(task, gpu);
  const std::lock_guard lock(mutex_);
  return seconds * corrections_.factor(key);
}

void CostModel::record(const Task& task, const Gpu* gpu, double seconds) noexcept {
  const auto [key, estimate] = prior(task, gpu);
  const std::lock_guard lock(mutex_);
  try {
    // A long GPU task comes once or twice a call, and what disturbs a short one is small beside it.
    constexpr double long_seconds = 10e-3;
    corrections_.record(key, seconds / estimate,
                        gpu != nullptr && std::min(seconds, estimate) > long_seconds);
  } catch (const std::bad_alloc&) {
    return;  // A lost measurement must not fail its task.
  }
}

CostModel& cost_model() {
  static auto& model = *new CostModel;
  return model;
}

}  // namespace eigentile::runtime
