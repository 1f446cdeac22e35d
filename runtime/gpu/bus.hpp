// What copies between the host and one GPU cost: typical rates at first, then those that were measured.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace eigentile::runtime {

struct Traffic {
  std::size_t bytes = 0;
  double seconds = 0;
  /// Of what a GPU receives, the parts that came from pinned memory and from GPU memory.
  std::size_t pinned_bytes = 0;
  std::size_t bytes_from_gpus = 0;

  void operator+=(const Traffic& more) {
    bytes += more.bytes;
    seconds += more.seconds;
    pinned_bytes += more.pinned_bytes;
    bytes_from_gpus += more.bytes_from_gpus;
  }
};

/// Noticing on one side of the bus that the other has finished.
inline constexpr double handover_seconds = 100e-6;

/// Results are always pageable.
enum class Route { from_pageable, from_pinned, to_host };

class Bus {
 public:
  double seconds(Route route, double bytes) const;
  /// One outlier moves a rate by under a fifth.
  void record(Route route, const Traffic& traffic);
  /// Learns only from an upload that was all of one kind.
  void record_upload(const Traffic& traffic);

 private:
  /// By route. A pageable copy runs at the speed of one core's memcpy, and a pinned one at that of PCIe 4.
  std::array<std::atomic<double>, 3> bytes_per_second_{9e9, 24e9, 9e9};
};

}  // namespace eigentile::runtime
