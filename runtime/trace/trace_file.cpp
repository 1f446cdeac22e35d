#include "runtime/trace/trace_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <iomanip>
#include <map>
#include <ostream>

#include "runtime/cores/scheduler.hpp"
#include "runtime/trace/wording.hpp"

namespace eigentile::runtime::trace {
namespace {

/// Also escapes what would be markup if the file were pasted into a web page.
std::string json_string(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result = "\"";
  for (const char c : valid_utf8(text)) {
    const auto code = static_cast<unsigned char>(c);
    if (code < ' ' || std::string_view("\"\\<>&").find(c) != std::string_view::npos) {
      result.append("\\u00").append({digits[code / 16], digits[code % 16]});
    } else {
      result += c;
    }
  }
  return result + '"';
}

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

class Writer {
 public:
  Writer(std::ostream& output, const std::vector<Event>& events) : output_(output) {
    for (const Event& event : events) {
      if (event.kind != Event::Kind::operation && event.kind != Event::Kind::budget) tracks_[event.track];
    }
    output_ << R"({"ph":"M","pid":)" << pid_ << R"(,"name":"process_name","args":{"name":"eigentile"}})";
    for (int next = 1; auto& [track, id] : tracks_) {
      id = next++;
      begin('M', "thread_name", id) << R"(,"args":{"name":)" << json_string(name_of(track)) << "}}";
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
  std::ostream& begin(char phase, std::string_view name, int track = 0) {
    return output_ << ",\n{\"ph\":\"" << phase << R"(","pid":)" << pid_ << R"(,"tid":)" << track
                   << R"(,"name":)" << json_string(name);
  }

  /// In microseconds. Times are those of the machine's monotonic clock, so traces of its processes line up.
  void write_time(const char* key, Clock::duration time) {
    const auto nanoseconds = std::chrono::nanoseconds(time).count();
    output_ << ",\"" << key << "\":" << nanoseconds / 1000 << '.' << std::setfill('0') << std::setw(3)
            << nanoseconds % 1000;
  }

  const std::string& codelet_of(const Event& event) {
    const auto [entry, is_new] = codelets_.try_emplace(event.names.codelet);
    if (is_new) entry->second = codelet_name(event.names.codelet);
    return entry->second;
  }

  void write_slice(const Event& event, const char* category, std::string_view name) {
    begin('X', name, tracks_.at(event.track)) << R"(,"cat":")" << category << '"';
    write_time("ts", event.start.time_since_epoch());
    write_time("dur", event.duration);
    if (event.bytes > 0) {
      output_ << R"(,"args":{"bytes":)" << event.bytes << "}}";
    } else {
      output_ << R"(,"args":{"operation":)" << json_string(event.names.operation.text()) << R"(,"stage":)"
              << json_string(event.names.stage.text()) << "}}";
    }
  }

  /// Operations overlap, so they are asynchronous slices. Each restates the budget, as the ring may have
  /// dropped its last change.
  void write_operation(const Event& event) {
    ++operations_;
    for (const char phase : {'b', 'e'}) {
      begin(phase, event.names.operation.text())
          << R"(,"cat":"operation","id2":{"local":")" << operations_ << "\"}";
      write_time("ts", (phase == 'b' ? event.start : event.start + event.duration).time_since_epoch());
      output_ << '}';
    }
    write_budget(event);
  }

  void write_budget(const Event& event) {
    for (const auto& [name, cores] :
         {std::pair("CPU budget", event.budget), std::pair("CPU share", event.share)}) {
      begin('C', name);
      write_time("ts", event.start.time_since_epoch());
      output_ << R"(,"args":{"cores":)" << cores << "}}";
    }
  }

  std::ostream& output_;
  const pid_t pid_ = getpid();
  std::map<Track, int> tracks_;
  std::map<const char*, std::string> codelets_;
  std::uint64_t operations_ = 0;
};

}  // namespace

void write_json(std::ostream& output, std::vector<Event> events, std::uint64_t dropped) {
  separate_gpu_events(events);
  output.imbue(std::locale::classic());
  output << R"({"otherData":{"format":1,"recorded_events":)" << events.size() << R"(,"dropped_events":)"
         << dropped << "},\n\"traceEvents\":[\n";
  Writer writer(output, events);
  for (const Event& event : events) writer.write(event);
  output << "\n]}\n";
}

}  // namespace eigentile::runtime::trace
