#include "runtime/gpu/bus.hpp"

#include <algorithm>
#include <cmath>

namespace eigentile::runtime {
namespace {

constexpr double latency = 20e-6;
/// A smaller copy shows more of the latency than of the rate.
constexpr std::size_t smallest_measured = std::size_t{1} << 20;
/// With no floor, a slow spell could keep work from the GPU for good, and the rate would never recover.
constexpr double lowest_rate = 2e9;

}  // namespace

double Bus::seconds(Route route, double bytes) const {
  return bytes > 0 ? latency + bytes / bytes_per_second_[static_cast<std::size_t>(route)] : 0;
}

void Bus::record(Route route, const Traffic& traffic) {
  if (traffic.bytes < smallest_measured || traffic.seconds <= 0) return;
  std::atomic<double>& rate = bytes_per_second_[static_cast<std::size_t>(route)];
  const double speed_up = seconds(route, static_cast<double>(traffic.bytes)) / traffic.seconds;
  rate = std::max(lowest_rate, rate * std::pow(std::clamp(speed_up, 0.5, 2.0), 0.25));
}

void Bus::record_upload(const Traffic& traffic) {
  if (traffic.pinned_bytes + traffic.bytes_from_gpus == 0) record(Route::from_pageable, traffic);
  if (traffic.pinned_bytes == traffic.bytes) record(Route::from_pinned, traffic);
}

}  // namespace eigentile::runtime
