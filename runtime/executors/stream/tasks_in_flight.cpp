#include "runtime/executors/stream/tasks_in_flight.hpp"

#include <algorithm>

#include "runtime/graph/failure.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::runtime {

LaunchedTask& TasksInFlight::add(int stream, double expected_seconds) {
  if (size() == 0) {
    last_progress_ = Clock::now();
    expected_seconds_ = 0;
  }
  expected_seconds_ += expected_seconds;
  return tasks_[stream].emplace_back(LaunchedTask{.number = ++added_, .expected_seconds = expected_seconds});
}

Event TasksInFlight::end_of(int stream, std::uint64_t number) const {
  const auto found =
      std::ranges::find(tasks_[stream].rbegin(), tasks_[stream].rend(), number, &LaunchedTask::number);
  return found != tasks_[stream].rend() ? found->end : nullptr;
}

std::size_t TasksInFlight::launches(int stream) const {
  std::size_t sum = 0;
  for (const LaunchedTask& launched : tasks_[stream]) sum += launched.launches;
  return sum;
}

void TasksInFlight::record_times(int stream, LaunchedTask& launched, CallStreams& streams) {
  Task& task = *launched.task;
  task.kernel_seconds = streams.seconds_between(launched.start, launched.end);
  if (task.graph->placement().members == 1) cost_model().record(task, task.gpu, task.kernel_seconds);
  if (!trace::is_on()) return;
  if (reference_ == nullptr) reference_ = launched.end;
  // A task ends before it is seen to, so the estimate only ever moves back, towards the promptest sighting.
  const Clock::duration since_reference = from_seconds(streams.seconds_between(reference_, launched.end));
  reference_time_ = std::min(reference_time_, Clock::now() - since_reference);
  trace::gpu_task(task.graph->names_of(task), task.gpu->ordinal(), stream,
                  {.kernel_seconds = task.kernel_seconds, .kernel_end = reference_time_ + since_reference},
                  0);
}

std::uint64_t TasksInFlight::end_finished(int stream, CallStreams& streams) noexcept {
  std::uint64_t last = 0;
  for (std::list<LaunchedTask>& tasks = tasks_[stream]; !tasks.empty(); tasks.pop_front()) {
    LaunchedTask& oldest = tasks.front();
    try {
      if (oldest.end != nullptr && !streams.has_reached(oldest.end)) break;
      if (oldest.end != nullptr && oldest.task) record_times(stream, oldest, streams);
    } catch (...) {
      streams.drain();
      if (oldest.task) oldest.task->graph->fail(current_failure());
    }
    for (const Event event : {oldest.start, oldest.end}) {
      if (event != reference_) streams.recycle(event);
    }
    if (oldest.task) Graph::end(std::move(oldest.task));
    expected_seconds_ -= oldest.expected_seconds;
    last_progress_ = Clock::now();
    last = oldest.number;
  }
  return last;
}

}  // namespace eigentile::runtime
