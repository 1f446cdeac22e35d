// How long tasks took on one real GPU, by codelet and cost.
#pragma once

#include <array>
#include <eigentile/cost.hpp>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "runtime/gpu/gpu.hpp"

namespace eigentile::simulate {

/// As CUDA describes it. By default an H100 SXM.
struct GpuModel {
  std::string name = "NVIDIA H100 80GB HBM3";
  std::size_t memory = std::size_t{79} << 30;
  GpuLimits limits{132, 232448};
  runtime::GpuSpeed speed{66.9e12, 33.45e12, 3.35e12};
};

class TaskTimes {
 public:
  GpuModel model;

  void add(const std::string& codelet, const Cost& cost, double seconds);

  struct Estimate {
    double seconds = 0;
    /// Whether a task with no part of its cost over twice or under half this one's was timed.
    bool is_measured = false;
  };
  /// The codelet's own estimate, corrected as that of the most similar tasks that were timed.
  Estimate estimate(const std::string& codelet, const Cost& cost) const;

  /// Both throw InvalidArgument for a file that they cannot use.
  void save(const std::filesystem::path& file) const;
  static TaskTimes load(const std::filesystem::path& file);

 private:
  /// The logarithms of flops, bytes and steps, in half powers of two.
  using Kind = std::array<long, 3>;

  static Kind kind_of(const Cost& cost);
  double prior_seconds(const Cost& cost) const;

  /// Measured over estimated time.
  std::map<std::string, std::map<Kind, std::vector<double>>> ratios_;
};

}  // namespace eigentile::simulate
