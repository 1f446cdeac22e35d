// Notices that a GPU's tasks have ended.
#include <sys/prctl.h>

#include <cstdlib>
#include <thread>

#include "runtime/cores/inside_task.hpp"
#include "runtime/gpu/cuda/cuda_gpu.hpp"
#include "runtime/gpu/polling.hpp"
#include "runtime/os/thread.hpp"

namespace eigentile::runtime {
namespace {

/// After so long without a task, the cached memory is more use to the host program and to other processes.
constexpr std::chrono::seconds cache_lifetime(3);

/// Keeps the watchers from freeing memory while the process exits, and CUDA is unloaded.
struct ExitGuard {
  std::mutex mutex;
  bool is_exiting = false;

  static ExitGuard& instance() {
    return per_process<ExitGuard>([] { return ExitGuard(); });
  }
  static void at_exit() {
    const std::lock_guard lock(instance().mutex);
    instance().is_exiting = true;
  }
};

}  // namespace

GpuTimes CudaGpu::times_of(const InFlight& record) const {
  GpuTimes times{seconds_between(record.upload_start, record.upload_end),
                 seconds_between(record.start, record.end)};
  if (!record.task.traced) return times;
  // A task ends before it is seen to. So the estimate of the device's clock only ever moves back, towards the
  // promptest sighting; it starts afresh after a pause, as the two clocks drift.
  times.kernel_end = Clock::now();
  if (reference_ != nullptr && times.kernel_end - reference_time_ < std::chrono::seconds(1)) {
    times.kernel_end =
        std::min(times.kernel_end, reference_time_ + from_seconds(seconds_between(reference_, record.end)));
  }
  times.upload_end = times.kernel_end - from_seconds(seconds_between(record.upload_end, record.end));
  return times;
}

bool CudaGpu::end_oldest_task(Pipeline& pipeline) {
  std::unique_lock lock(mutex_);
  if (pipeline.in_flight() == 0) return false;
  // Its slot is not reused before this thread counts it as ended.
  InFlight& oldest = pipeline.task(pipeline.ended + 1);
  lock.unlock();

  GpuTimes times;
  if (!oldest.error) {
    try {
      if (!has_reached(oldest.end)) return false;
      times = times_of(oldest);
    } catch (...) {
      oldest.error = std::current_exception();
    }
  }

  // Before it counts as ended, for whoever waits for room.
  pipeline.compute.release(oldest.memory);
  oldest.sources.clear();
  lock.lock();
  InFlight record = std::move(oldest);
  ++pipeline.ended;
  if (!record.task.attended) --urgent_;
  launches_in_flight_ -= record.launches;
  expected_seconds_ -= record.task.expected_seconds;
  last_progress_ = Clock::now();
  if (record.task.traced && !record.error) {
    std::swap(reference_, record.end);
    reference_time_ = times.kernel_end;
  }
  for (cudaEvent_t event : {record.upload_start, record.upload_end, record.start, record.end}) {
    if (event != nullptr) spare_events_.push_back(event);
  }
  lock.unlock();
  if (record.task.ended) record.task.ended(times, std::move(record.error));
  return true;
}

void CudaGpu::end_finished_tasks() {
  const std::unique_lock one_at_a_time(ending_, std::try_to_lock);
  if (!one_at_a_time) return;
  const DrivingGpu driving;
  bool any_ended = false;
  for (Pipeline& pipeline : pipelines_) {
    while (end_oldest_task(pipeline)) any_ended = true;
  }
  if (any_ended) task_ended_.notify_all();
}

double CudaGpu::look() {
  const ScopedContext current(context_);
  end_finished_tasks();
  const std::lock_guard lock(mutex_);
  return waiting_pause(remaining_seconds());
}

void CudaGpu::when_reached(Stream stream, std::function<void()> action) {
  const ScopedContext current(context_);
  std::list<Mark> mark{{nullptr, std::move(action)}};
  mark.front().event = record_event(stream);
  const std::lock_guard lock(mutex_);
  if (tasks_in_flight() == 0) last_progress_ = Clock::now();
  marks_.splice(marks_.end(), mark);
  ++urgent_;
  watcher_is_parked_ = false;
  watcher_needed_.notify_one();
}

void CudaGpu::act_on_reached_marks() {
  std::list<Mark> reached;
  std::unique_lock lock(mutex_);
  for (auto next = marks_.begin(); next != marks_.end();) {
    const auto mark = next++;
    if (cudaEventQuery(mark->event) == cudaErrorNotReady) continue;
    reached.splice(reached.end(), marks_, mark);
    --urgent_;
  }
  lock.unlock();
  for (const Mark& mark : reached) {
    cudaEventDestroy(mark.event);
    mark.action();
  }
}

Clock::duration CudaGpu::release_idle_cache() {
  const Clock::duration idle = Clock::now() - stream_pool_.last_use();
  if (idle < cache_lifetime) return cache_lifetime - idle;
  const std::lock_guard no_exit(ExitGuard::instance().mutex);
  if (!ExitGuard::instance().is_exiting) pool_.shrink_cache(0);
  return cache_lifetime;
}

void CudaGpu::watch() {
  const ScopedContext current(context_);
  // The default slack of 50 us would be added to every sleep.
  prctl(PR_SET_TIMERSLACK, 1000UL);
  ExitGuard::instance();
  std::atexit(ExitGuard::at_exit);
  for (Clock::duration parking = cache_lifetime;;) {
    follow_cpu_allocation();
    end_finished_tasks();
    act_on_reached_marks();
    std::unique_lock lock(mutex_);
    // Not at once, or each call of a loop would have to wake it.
    watcher_is_parked_ =
        tasks_in_flight() == 0 && marks_.empty() && seconds_since(last_progress_) > idle_pause;
    if (!watcher_needed_.wait_for(lock, parking, [&] { return !watcher_is_parked_; })) {
      lock.unlock();
      parking = release_idle_cache();
      continue;
    }
    parking = cache_lifetime;
    if (urgent_ == 0) {
      watcher_needed_.wait_for(lock, from_seconds(idle_pause));
      continue;
    }
    const double pause = sleeping_pause(remaining_seconds());
    lock.unlock();
    std::this_thread::sleep_for(from_seconds(pause));
  }
}

}  // namespace eigentile::runtime
