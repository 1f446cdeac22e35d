#include "runtime/trace/trace_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <ostream>

#include "runtime/cores/scheduler.hpp"
#include "runtime/trace/wording.hpp"

namespace eigentile::runtime::trace {
namespace {

using Json = nlohmann::ordered_json;

/// Users' names need not be valid UTF-8.
std::string text_of(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// Times are those of the machine's monotonic clock, so the traces of its processes line up.
double microseconds(Clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); }
double microseconds(Clock::time_point time) { return microseconds(time.time_since_epoch()); }

std::string name_of(const Track& track) {
  const std::string number = std::to_string(track.number);
  switch (track.kind) {
    case Track::Kind::caller: return "caller " + number;
    case Track::Kind::gpu_critical: return "GPU " + number + " critical stream";
    case Track::Kind::gpu_bulk: return "GPU " + number + " bulk stream";
    case Track::Kind::gpu_uploads: return "GPU " + number + " uploads";
    case Track::Kind::worker: break;
  }
  return track.number < driver_count ? "GPU " + number + " driver"
                                     : "CPU worker " + std::to_string(track.number - driver_count);
}

/// A GPU's clock is matched to the host's only within some microseconds, and viewers reject slices that
/// overlap without nesting. So each of its events ends at the latest when the next in its track starts.
void separate_gpu_events(std::vector<Event>& events) {
  std::map<Track, Clock::time_point> next_start;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    if (event->track.kind == Track::Kind::caller || event->track.kind == Track::Kind::worker) continue;
    Clock::time_point& next = next_start.try_emplace(event->track, Clock::time_point::max()).first->second;
    next = event->start = std::min(event->start + event->duration, next) - event->duration;
  }
}

/// Writes a line for each event, so that the whole file is never in memory.
class Writer {
 public:
  Writer(std::ostream& output, const std::vector<Event>& events) : output_(output) {
    for (const Event& event : events) {
      if (event.kind != Event::Kind::operation && event.kind != Event::Kind::budget) tracks_[event.track];
    }
    output_ << text_of(
        {{"ph", "M"}, {"pid", pid_}, {"name", "process_name"}, {"args", {{"name", "eigentile"}}}});
    for (int next = 1; auto& [track, id] : tracks_) {
      id = next++;
      put("M", "thread_name", id, {{"args", {{"name", name_of(track)}}}});
    }
  }

  void write(const Event& event) {
    switch (event.kind) {
      case Event::Kind::operation: return write_operation(event);
      case Event::Kind::budget: return write_budget(event);
      case Event::Kind::task: return write_slice(event, "task", codelet_of(event));
      case Event::Kind::launch: return write_slice(event, "launch", codelet_of(event));
      case Event::Kind::upload: return write_slice(event, "transfer", "to GPU");
      case Event::Kind::download: return write_slice(event, "transfer", "to host");
    }
  }

 private:
  void put(const char* phase, std::string_view name, int track, const Json& fields) {
    Json event{{"ph", phase}, {"pid", pid_}, {"tid", track}, {"name", name}};
    event.update(fields);
    output_ << ",\n" << text_of(event);
  }

  const std::string& codelet_of(const Event& event) {
    const auto [entry, is_new] = codelets_.try_emplace(event.names.codelet);
    if (is_new) entry->second = codelet_name(event.names.codelet);
    return entry->second;
  }

  void write_slice(const Event& event, const char* category, std::string_view name) {
    const Json arguments = event.bytes > 0 ? Json{{"bytes", event.bytes}}
                                           : Json{{"operation", event.names.operation.text()},
                                                  {"stage", event.names.stage.text()}};
    put("X", name, tracks_.at(event.track),
        {{"cat", category},
         {"ts", microseconds(event.start)},
         {"dur", microseconds(event.duration)},
         {"args", arguments}});
  }

  /// Operations overlap, so they are asynchronous slices. Each restates the budget, as the ring may have
  /// dropped its last change.
  void write_operation(const Event& event) {
    const Json id{{"local", std::to_string(++operations_)}};
    for (const auto& [phase, time] :
         {std::pair("b", event.start), std::pair("e", event.start + event.duration)})
      put(phase, event.names.operation.text(), 0,
          {{"cat", "operation"}, {"id2", id}, {"ts", microseconds(time)}});
    write_budget(event);
  }

  void write_budget(const Event& event) {
    for (const auto& [name, cores] :
         {std::pair("CPU budget", event.budget), std::pair("CPU share", event.share)}) {
      put("C", name, 0, {{"ts", microseconds(event.start)}, {"args", {{"cores", cores}}}});
    }
  }

  std::ostream& output_;
  const pid_t pid_ = getpid();
  std::map<Track, int> tracks_;
  std::map<const char*, std::string> codelets_;
  std::uint64_t operations_ = 0;
};

}  // namespace

std::string json_string(std::string_view text) { return text_of(text); }

void write_json(std::ostream& output, std::vector<Event> events, std::uint64_t dropped) {
  separate_gpu_events(events);
  const Json about{{"format", 1}, {"recorded_events", events.size()}, {"dropped_events", dropped}};
  output << "{\"otherData\":" << text_of(about) << ",\n\"traceEvents\":[\n";
  Writer writer(output, events);
  for (const Event& event : events) writer.write(event);
  output << "\n]}\n";
}

}  // namespace eigentile::runtime::trace
