#pragma once

#include <cstdint>

namespace eigentile::runtime {

/// Says which work may still use a block of GPU memory when it is freed, and so who may have it next. Any
/// value but these names one stream for good, even after that stream has been destroyed.
enum class StreamOrder : std::uint64_t {
  /// No work does.
  none = 0,
  default_stream = 1,
  /// Work on any stream may, such as a replay of a CUDA graph.
  unknown = ~std::uint64_t{0},
};

/// For CUDA's id of a stream.
constexpr StreamOrder order_of_stream(std::uint64_t id) { return static_cast<StreamOrder>(id + 2); }

constexpr bool may_reuse(StreamOrder freed, StreamOrder wanted) {
  return freed == StreamOrder::none || (freed == wanted && freed != StreamOrder::unknown);
}

}  // namespace eigentile::runtime
