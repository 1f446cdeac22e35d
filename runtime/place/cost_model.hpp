// Run times: each codelet's own estimate, times a factor learnt from measurements.
#pragma once

#include <eigentile/cost.hpp>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "runtime/gpu/gpu.hpp"
#include "runtime/os/fork.hpp"
#include "runtime/place/task.hpp"

namespace eigentile::runtime {

double prior_cpu_seconds(const Cost& cost);
double prior_gpu_seconds(const Cost& cost, double flops_per_second, double bytes_per_second);

/// Tasks share a correction if their estimates are within about a factor of four.
int size_class_of(double prior_seconds);

/// The ratio of measured to estimated time, for each device, codelet and size.
class Corrections {
 public:
  using Key = std::tuple<std::string_view, std::string_view, int>;

  /// One until something has been measured.
  double factor(const Key& key) const;
  /// One outlier, such as a first call that loads its kernels, moves the factor by under a fifth. A
  /// reliable measurement moves it most of the way.
  void record(const Key& key, double ratio, bool is_reliable = false);

  /// A missing or damaged file, or one of another version, costs only its contents.
  void load(const std::filesystem::path& file);
  void save(const std::filesystem::path& file) const;

 private:
  std::map<std::tuple<std::string, std::string, int>, double, std::less<>> factors_;
};

class CostModel {
 public:
  /// Loads the cache, and saves it at exit.
  CostModel();

  /// On `gpu`, or on one core if it is null.
  double seconds(const Task& task, const Gpu* gpu);
  void record(const Task& task, const Gpu* gpu, double seconds) noexcept;

 private:
  struct Prior {
    Corrections::Key key;
    double seconds;
  };
  Prior prior(const Task& task, const Gpu* gpu) const;
  void save() noexcept;

  const std::string cpu_name_;
  std::filesystem::path file_;
  ForkSafeMutex mutex_;
  Corrections corrections_;
};

CostModel& cost_model();

}  // namespace eigentile::runtime
