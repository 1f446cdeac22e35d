#include "runtime/trace/trace.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <eigentile/error.hpp>
#include <fstream>
#include <set>

#include "runtime/config/settings.hpp"
#include "runtime/cores/backlog.hpp"
#include "runtime/cores/budget.hpp"
#include "runtime/os/fork.hpp"
#include "runtime/trace/trace_file.hpp"

namespace eigentile::runtime::trace {

std::atomic<bool> recording = false;

namespace {

constexpr std::size_t max_events = std::size_t{1} << 26;
constexpr std::string_view pid_mark = "%p";

class Ring {
 public:
  /// Drops what has been recorded. An empty path turns the ring off.
  void restart(const TraceSetting& setting, bool written_at_exit);
  void add(Event event) noexcept;
  std::string write();
  void write_at_exit() noexcept;

 private:
  std::mutex mutex_;
  std::string path_;
  bool written_at_exit_ = false;
  std::size_t capacity_ = 0;
  std::vector<Event> events_;
  std::uint64_t added_ = 0;
  std::uint64_t lost_ = 0;
  /// Copies, as a codelet's library may be unloaded before the trace is written. They are never removed.
  std::set<std::string, std::less<>> codelets_;
  /// Or two threads could write one file at once.
  std::mutex writing_;
};

struct Tracer {
  Ring ring;
  std::mutex starting;
  std::atomic<bool> started = false;
};

Tracer& tracer() {
  return per_process<Tracer>([] { return Tracer(); });
}

void record_tokens(int budget, int tokens) noexcept {
  if (is_on()) tracer().ring.add({Event::Kind::budget, {}, Clock::now(), {}, {}, 0, budget, tokens});
}

void Ring::restart(const TraceSetting& setting, bool written_at_exit) {
  std::string path = setting.path;
  std::vector<Event> events;
  if (!path.empty()) {
    events.reserve(setting.events);
    observe_tokens(record_tokens);
    [[maybe_unused]] static const int registered = std::atexit([] { tracer().ring.write_at_exit(); });
  }
  const std::lock_guard lock(mutex_);
  path_.swap(path);
  events_.swap(events);
  written_at_exit_ = written_at_exit;
  capacity_ = path_.empty() ? 0 : setting.events;
  added_ = lost_ = 0;
  recording = capacity_ > 0;
}

void Ring::add(Event event) noexcept {
  const std::lock_guard lock(mutex_);
  if (capacity_ == 0) return;
  if (event.names.codelet != nullptr) {
    auto name = codelets_.find(std::string_view(event.names.codelet));
    try {
      if (name == codelets_.end()) name = codelets_.emplace(event.names.codelet).first;
    } catch (const std::bad_alloc&) {
      ++lost_;
      return;
    }
    event.names.codelet = name->c_str();
  }
  if (events_.size() < capacity_) events_.emplace_back();
  events_[added_++ % capacity_] = event;
}

std::string Ring::write() {
  const std::lock_guard one_at_a_time(writing_);
  std::unique_lock lock(mutex_);
  if (capacity_ == 0) throw InvalidArgument("there is no trace to write: EIGENTILE_TRACE is not set");
  std::string path = path_;
  std::vector<Event> events = events_;
  const auto oldest = static_cast<std::ptrdiff_t>(added_ > capacity_ ? added_ % capacity_ : 0);
  const std::uint64_t dropped = lost_ + added_ - events.size();
  lock.unlock();

  std::rotate(events.begin(), events.begin() + oldest, events.end());
  for (std::size_t at = path.find(pid_mark); at != std::string::npos; at = path.find(pid_mark)) {
    path.replace(at, pid_mark.size(), std::to_string(getpid()));
  }
  std::ofstream output(path);
  if (output) write_json(output, std::move(events), dropped);
  output.close();
  if (!output) throw ResourceError("cannot write the trace to " + path + ": " + std::strerror(errno));
  return path;
}

void Ring::write_at_exit() noexcept {
  if (const std::lock_guard lock(mutex_); capacity_ == 0 || !written_at_exit_) return;
  try {
    finish_tasks();
    write();
  } catch (const std::exception&) {
    return;  // Nobody is left to tell.
  }
}

thread_local int worker_of_thread = -1;

Track track_of_thread() {
  if (worker_of_thread >= 0) return {Track::Kind::worker, worker_of_thread};
  thread_local const int id = gettid();
  return {Track::Kind::caller, id};
}

void add(const Event& event) noexcept {
  // A forked child has no ring of its own until its first operation.
  if (is_on()) tracer().ring.add(event);
}

}  // namespace

Label::Label(std::string_view text) {
  std::size_t size = std::min(text.size(), bytes_.size());
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  size_ = static_cast<std::uint8_t>(text.copy(bytes_.data(), size));
}

void start_if_asked() {
  Tracer& state = tracer();
  if (state.started.load(std::memory_order_acquire)) return;
  const std::lock_guard lock(state.starting);
  if (state.started) return;
  const TraceSetting setting = trace_setting();
  // A forked child must not replace its parent's file.
  state.ring.restart(setting, fork_generation() == 0 || setting.path.find(pid_mark) != std::string::npos);
  state.started = true;
}

void name_this_thread(int worker) { worker_of_thread = worker; }

void operation(std::string_view name, Clock::time_point start, Clock::time_point end, int budget,
               int share) noexcept {
  add({Event::Kind::operation, {}, start, end - start, {Label(name)}, 0, budget, share});
}

void cpu_task(const Names& names, Clock::time_point start, double seconds) noexcept {
  add({Event::Kind::task, track_of_thread(), start, from_seconds(seconds), names});
}

void launch(const Names& names, Clock::time_point start, double seconds) noexcept {
  add({Event::Kind::launch, track_of_thread(), start, from_seconds(seconds), names});
}

void gpu_task(const Names& names, int gpu, int stream, const GpuTimes& times,
              std::size_t bytes_uploaded) noexcept {
  // It was queued before tracing began.
  if (times.kernel_end == Clock::time_point()) return;
  if (const auto duration = from_seconds(times.upload_seconds); bytes_uploaded > 0) {
    add({Event::Kind::upload,
         {Track::Kind::gpu_uploads, gpu},
         times.upload_end - duration,
         duration,
         {},
         bytes_uploaded});
  }
  const auto duration = from_seconds(times.kernel_seconds);
  const Track track{stream == critical_stream ? Track::Kind::gpu_critical : Track::Kind::gpu_bulk, gpu};
  add({Event::Kind::task, track, times.kernel_end - duration, duration, names});
}

void download(Clock::time_point start, const Traffic& traffic) noexcept {
  if (is_on())
    add({Event::Kind::download, track_of_thread(), start, from_seconds(traffic.seconds), {}, traffic.bytes});
}

}  // namespace eigentile::runtime::trace

namespace eigentile {

void set_trace(std::string_view path, std::size_t events) {
  using namespace runtime;
  if (events == 0 || events > trace::max_events) {
    throw InvalidArgument("a trace holds from 1 to " + std::to_string(trace::max_events) + " events");
  }
  TraceSetting setting = parse_trace(path);
  setting.events = events;
  trace::Tracer& state = trace::tracer();
  const std::lock_guard lock(state.starting);
  state.ring.restart(setting, true);
  override_trace(setting);
  state.started = true;
}

std::string write_trace() {
  runtime::trace::start_if_asked();
  return runtime::trace::tracer().ring.write();
}

}  // namespace eigentile
