// The tasks that the stream executor has launched, until the host has seen them end.
#pragma once

#include <array>
#include <cstdint>
#include <list>

#include "runtime/gpu/call_streams.hpp"
#include "runtime/gpu/ticket.hpp"
#include "runtime/os/clock.hpp"
#include "runtime/place/task.hpp"

namespace eigentile::runtime {

struct LaunchedTask {
  /// Tasks are numbered from one, over both streams.
  std::uint64_t number = 0;
  /// Null if nobody waits for it: it has then ended for its graph already.
  std::unique_ptr<Task> task{};
  /// Null unless it is timed.
  Event start = nullptr;
  /// Null if it could not be recorded.
  Event end = nullptr;
  /// An estimate, with its events.
  std::size_t launches = 2;
  double expected_seconds = 0;
};

class TasksInFlight {
 public:
  std::uint64_t next_number() const { return added_ + 1; }
  /// The caller fills in the rest as it launches the task.
  LaunchedTask& add(int stream, double expected_seconds);
  /// The event after a task, or null if the task has been seen to end.
  Event end_of(int stream, std::uint64_t number) const;
  /// Ends the tasks that have finished. Returns the number of the last, or zero.
  std::uint64_t end_finished(int stream, CallStreams& streams) noexcept;

  std::size_t size() const { return tasks_[critical_stream].size() + tasks_[bulk_stream].size(); }
  std::size_t launches(int stream) const;
  /// Negative once the tasks are overdue.
  double remaining_seconds() const { return expected_seconds_ - seconds_since(last_progress_); }

 private:
  void record_times(int stream, LaunchedTask& launched, CallStreams& streams);

  std::array<std::list<LaunchedTask>, stream_count> tasks_;
  std::uint64_t added_ = 0;
  double expected_seconds_ = 0;
  Clock::time_point last_progress_;
  /// For the trace, the link between the GPU's clock and the host's: one event, and when it was reached.
  Event reference_ = nullptr;
  Clock::time_point reference_time_ = Clock::time_point::max();
};

}  // namespace eigentile::runtime
