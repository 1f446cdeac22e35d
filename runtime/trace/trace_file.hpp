// Events, and their form in the JSON that Perfetto and Chrome read.
#pragma once

#include <compare>
#include <iosfwd>
#include <vector>

#include "runtime/trace/trace.hpp"

namespace eigentile::runtime::trace {

struct Track {
  enum class Kind { caller, worker, gpu_critical, gpu_bulk, gpu_uploads };
  Kind kind = Kind::caller;
  /// A thread's id, a worker's number or a GPU's ordinal.
  int number = 0;

  auto operator<=>(const Track&) const = default;
};

struct Event {
  enum class Kind { operation, task, launch, upload, download, budget };
  Kind kind = Kind::task;
  Track track{};
  Clock::time_point start{};
  Clock::duration duration{};
  Names names{};
  std::size_t bytes = 0;
  int budget = 0;
  int share = 0;
};

/// `text` in double quotes, as valid UTF-8.
std::string json_string(std::string_view text);

/// The events are in the order in which they ended.
void write_json(std::ostream& output, std::vector<Event> events, std::uint64_t dropped);

}  // namespace eigentile::runtime::trace
