// One product, by both sides.
#pragma once

#include <string>

#include "bench/common/accuracy.hpp"
#include "bench/common/platform.hpp"
#include "bench/common/timing.hpp"

namespace eigentile::bench::products {

enum class Kind { first_call, broadcast, inner, inner_columns, tall, tall_columns, square };

struct Case {
  Kind kind = Kind::square;
  std::string type;
  /// For `square`, both are the order.
  Index length = 0;
  Index width = 0;
};

struct Figures {
  Timing ours;
  Timing rival;
  /// Of the operands and the result.
  double bytes = 0;
  /// Our peak beyond them, where they live.
  double extra_bytes = 0;
  double bytes_sent_to_gpu = 0;
  Deviation error;
  Deviation rival_error;
  std::string failure;
};

Figures measure(const Case& product, Device data, const Repeats& repeats);

/// In a child process, with the default settings. The library must not have started in this one.
double seconds_of_first_call(const Case& product);

/// Bytes read and written each second by a copy within the GPU.
double gpu_copy_bandwidth(const Repeats& repeats);

}  // namespace eigentile::bench::products
