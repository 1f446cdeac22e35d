// Keeps a GPU busy with almost no CPU time, for the inline and StarPU executors.
//
// A task is queued as soon as those that it depends on are queued, and the device orders them by stream and
// by events. So the host runs ahead and the GPU never waits for it. One thread, the watcher, sleeps and
// polls for the tasks that have ended. It seldom wakes for those that their caller polls for.
//
// A task's copies have a stream beside its stream, so they overlap the kernels of earlier tasks.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include <list>
#include "runtime/gpu/cuda/compute_stream.hpp"
#include "runtime/gpu/cuda/hardware.hpp"
#include "runtime/gpu/cuda/stream_pool.hpp"
#include "runtime/gpu/polling.hpp"
#include "runtime/os/clock.hpp"

namespace eigentile::runtime {

struct InFlight {
  GpuTask task{};
  cudaEvent_t upload_start = nullptr;
  cudaEvent_t upload_end = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  std::vector<Buffer> memory{};
  std::vector<Buffer> sources{};
  std::exception_ptr error{};
  /// An estimate, with its events.
  std::size_t launches = 2;
};
inline constexpr std::size_t events_per_task = 4;

struct Pipeline {
  ComputeStream compute;
  /// Tasks 1 to `ended` have ended, and those from there to `queued` are in flight.
  std::uint64_t ended = 0;
  std::uint64_t queued = 0;
  std::array<InFlight, max_tasks_in_flight> slots{};

  InFlight& task(std::uint64_t number) { return slots[number % slots.size()]; }
  std::size_t in_flight() const { return queued - ended; }
};

class CudaGpu final : public Gpu {
 public:
  CudaGpu(const GpuInfo& info, CUcontext context);

  const GpuInfo& info() const override { return info_; }
  GpuLimits limits() const override;
  GpuSpeed speed() const override { return speed_; }
  MemoryPool& pool() override { return pool_; }
  MemoryPool& pinned_pool() override { return pinned_pool_; }

  std::size_t free_memory() override { return free_memory_of(context_); }
  std::shared_ptr<Fault> make_fault_word() override;
  bool is_lost() override;
  bool is_pinned(const void* memory) override;
  void while_current(const std::function<void()>& action) override;
  bool has_nvlink_to(int peer) override;
  void connect(Gpu& peer) override;
  CallersStream inspect(Stream stream) override;
  bool is_idle(Stream stream) override;
  void when_reached(Stream stream, std::function<void()> action) override;
  MemorySource graph_memory(Stream stream) override;
  void share_with_graph(Stream stream, const Buffer& memory) override;
  std::unique_ptr<CallStreams> open_streams(const CallersStream& callers) override {
    return stream_pool_.open(callers);
  }
  void enqueue(GpuTask task) noexcept override;
  double backlog_seconds() override;
  void wait(int stream, std::uint64_t number) override;
  double look() override;
  void drain() override;
  void copy_now(const StridedCopy& copy) override;
  void copy_after(Stream stream, void* target, const void* source, std::size_t bytes) override;

 private:
  class Queue;
  struct Mark {
    cudaEvent_t event;
    std::function<void()> action;
  };

  std::size_t tasks_in_flight() const {
    return pipelines_[critical_stream].in_flight() + pipelines_[bulk_stream].in_flight();
  }
  double fullness() const {
    return std::max(static_cast<double>(tasks_in_flight()) / max_tasks_in_flight,
                    static_cast<double>(launches_in_flight_) / max_launches_in_flight);
  }
  /// Negative once the tasks are overdue.
  double remaining_seconds() const { return expected_seconds_ - seconds_since(last_progress_); }
  void wait_for_watcher(std::unique_lock<std::mutex>& lock, const auto& condition) {
    if (condition()) return;
    if (urgent_++ == 0) watcher_needed_.notify_one();
    task_ended_.wait(lock, condition);
    --urgent_;
  }
  cudaEvent_t record_event(cudaStream_t stream);
  GpuTimes times_of(const InFlight& record) const;
  bool end_oldest_task(Pipeline& pipeline);
  void end_finished_tasks();
  void act_on_reached_marks();
  /// Returns how long the cache may yet stay.
  Clock::duration release_idle_cache();
  [[noreturn]] void watch();

  const GpuInfo info_;
  CUcontext context_;
  const GpuLimits limits_;
  const GpuSpeed speed_;
  std::array<Pipeline, stream_count> pipelines_;
  cudaStream_t download_stream_ = nullptr;
  StreamPool stream_pool_;
  std::mutex connecting_;
  std::vector<Gpu*> connected_;
  MemoryPool& pool_;
  MemoryPool& pinned_pool_;

  /// Held while tasks are being ended, and guards the reference.
  std::mutex ending_;
  /// The link between the two clocks: the end of the last traced task.
  cudaEvent_t reference_ = nullptr;
  Clock::time_point reference_time_;

  /// Held while a task is being queued.
  std::mutex queueing_;
  /// Guards what follows, and the pipelines' tasks.
  std::mutex mutex_;
  std::condition_variable watcher_needed_;
  bool watcher_is_parked_ = false;
  /// The tasks that are not attended, and the threads that wait for the watcher.
  int urgent_ = 0;
  std::condition_variable task_ended_;
  std::vector<cudaEvent_t> spare_events_;
  /// Those of `when_reached`. Each counts as urgent.
  std::list<Mark> marks_;
  std::size_t launches_in_flight_ = 0;
  double expected_seconds_ = 0;
  Clock::time_point last_progress_;
};

/// Makes the context. The GPU lasts as long as the process.
Gpu& make_cuda_gpu(const GpuInfo& info);

}  // namespace eigentile::runtime
