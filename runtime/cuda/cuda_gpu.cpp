// Keeps a GPU busy with almost no CPU time.
//
// A job is queued as soon as those that it depends on are queued, and the device orders them by stream and
// by events. So the host runs ahead and the GPU never waits for it. One thread, the watcher, sleeps and
// polls for the jobs that have ended. It seldom wakes for those that their caller polls for.
//
// A job's copies have a stream beside its lane, so they overlap the kernels of earlier jobs.
#include "runtime/cuda/cuda_gpu.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>

#include "runtime/clock.hpp"
#include "runtime/cuda/copies.hpp"
#include "runtime/cuda/hardware.hpp"
#include "runtime/cuda/lane.hpp"
#include "runtime/gpu_limits.hpp"
#include "runtime/polling.hpp"
#include "runtime/thread.hpp"

namespace eigentile::runtime {
namespace {

constexpr std::size_t max_jobs_in_flight = 96;
/// CUDA spins when its launch queue is full, so stop well before.
constexpr std::size_t max_launches_in_flight = 600;

/// Zero if either event was not recorded.
double seconds_between(cudaEvent_t first, cudaEvent_t second) {
  float milliseconds = 0;
  if (first != nullptr && second != nullptr) cudaEventElapsedTime(&milliseconds, first, second);
  return milliseconds * 1e-3;
}

struct InFlight {
  GpuJob job{};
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
constexpr std::size_t events_per_job = 4;

struct Pipeline {
  Lane lane;
  /// Jobs 1 to `ended` have ended, and those from there to `queued` are in flight.
  std::uint64_t ended = 0;
  std::uint64_t queued = 0;
  std::array<InFlight, max_jobs_in_flight> slots{};

  InFlight& job(std::uint64_t number) { return slots[number % slots.size()]; }
  std::size_t in_flight() const { return queued - ended; }
};

class CudaGpu final : public Gpu {
 public:
  CudaGpu(const GpuInfo& info, CUcontext context);

  const GpuInfo& info() const override { return info_; }
  GpuLimits limits() const override { return capped(limits_); }
  GpuSpeed speed() const override { return speed_; }
  MemoryPool& pool() override { return pool_; }
  MemoryPool& pinned_pool() override { return pinned_pool_; }

  std::size_t free_memory() override { return free_memory_of(context_); }

  std::shared_ptr<Fault> make_fault_word() override {
    auto word = std::static_pointer_cast<Fault>(pinned_pool_.allocate(sizeof(Fault)));
    *word = Fault::none;
    return word;
  }

  bool is_lost() override {
    if (!has_failed_) return false;
    const ScopedContext current(context_);
    const cudaError_t status = cudaStreamQuery(download_stream_);
    if (status == cudaSuccess || status == cudaErrorNotReady) return has_failed_ = false;
    cudaGetLastError();
    return true;
  }

  bool is_pinned(const void* memory) override {
    const ScopedContext current(context_);
    cudaPointerAttributes attributes{};
    if (cudaPointerGetAttributes(&attributes, memory) != cudaSuccess) cudaGetLastError();
    return attributes.type == cudaMemoryTypeHost;
  }

  void while_current(const std::function<void()>& action) override {
    const ScopedContext current(context_);
    action();
  }

  bool has_nvlink_to(int peer) override {
    const ScopedContext current(context_);
    return are_on_nvlink(ordinal(), peer);
  }

  void connect(Gpu& peer) override {
    const std::lock_guard lock(ordering_);
    if (std::ranges::count(connected_, &peer) > 0) return;
    const ScopedContext current(context_);
    enable_peer_access(ordinal(), peer.ordinal());
    connected_.push_back(&peer);
  }

  void order_after(Stream stream, std::span<Gpu* const> peers) override;
  void enqueue(GpuJob job) noexcept override;

  double backlog_seconds() override {
    const std::lock_guard lock(mutex_);
    return std::max(0.0, remaining_seconds());
  }

  void wait(int lane, std::uint64_t number) override {
    std::unique_lock lock(mutex_);
    wait_for_watcher(lock, [&] { return pipelines_[lane].ended >= number; });
  }

  double look() override;

  void drain() override {
    for (int lane = 0; lane < lane_count; ++lane) {
      std::unique_lock lock(mutex_);
      const std::uint64_t last = pipelines_[lane].queued;
      lock.unlock();
      wait(lane, last);
    }
  }

  void copy_now(const StridedCopy& copy) override {
    const ScopedContext current(context_);
    copy_async(copy, download_stream_);
    check(cudaStreamSynchronize(download_stream_), "copying a tile");
  }

  void copy_after_default_stream(void* target, const void* source, std::size_t bytes) override {
    const ScopedContext current(context_);
    copy_async({{target, bytes}, {const_cast<void*>(source), bytes}, bytes, 1}, nullptr);
    check(cudaStreamSynchronize(nullptr), "copying a matrix");
  }

 private:
  class Queue;

  std::size_t jobs_in_flight() const {
    return pipelines_[critical_lane].in_flight() + pipelines_[bulk_lane].in_flight();
  }
  double fullness() const {
    return std::max(static_cast<double>(jobs_in_flight()) / max_jobs_in_flight,
                    static_cast<double>(launches_in_flight_) / max_launches_in_flight);
  }
  /// Negative once the jobs are overdue.
  double remaining_seconds() const { return expected_seconds_ - seconds_since(last_progress_); }
  void wait_for_watcher(std::unique_lock<std::mutex>& lock, const auto& condition) {
    if (condition()) return;
    if (urgent_++ == 0) watcher_needed_.notify_one();
    job_ended_.wait(lock, condition);
    --urgent_;
  }
  cudaEvent_t record_event(cudaStream_t stream);
  GpuTimes times_of(const InFlight& record) const;
  bool end_oldest_job(Pipeline& pipeline);
  void end_finished_jobs();
  [[noreturn]] void watch();

  const GpuInfo info_;
  CUcontext context_;
  const GpuLimits limits_;
  const GpuSpeed speed_;
  std::array<Pipeline, lane_count> pipelines_;
  cudaStream_t download_stream_ = nullptr;
  std::mutex ordering_;
  cudaEvent_t callers_event_ = nullptr;
  std::vector<Gpu*> connected_;
  MemoryPool& pool_;
  MemoryPool& pinned_pool_;

  /// Since the context was last seen to work.
  std::atomic<bool> has_failed_ = false;

  /// Held while jobs are being ended, and guards the reference.
  std::mutex ending_;
  /// The link between the two clocks: the end of the last traced job.
  cudaEvent_t reference_ = nullptr;
  Clock::time_point reference_time_;

  /// Held while a job is being queued.
  std::mutex queueing_;
  /// Guards what follows, and the pipelines' jobs.
  std::mutex mutex_;
  std::condition_variable watcher_needed_;
  bool watcher_is_parked_ = false;
  /// The jobs that are not attended, and the threads that wait for the watcher.
  int urgent_ = 0;
  std::condition_variable job_ended_;
  std::vector<cudaEvent_t> spare_events_;
  std::size_t launches_in_flight_ = 0;
  double expected_seconds_ = 0;
  Clock::time_point last_progress_;
};

class CudaGpu::Queue final : public GpuQueue {
 public:
  Queue(CudaGpu& gpu, InFlight& record, Ticket ticket)
      : gpu_(gpu), lane_(gpu.pipelines_[ticket.lane].lane), record_(record), ticket_(ticket) {
    lane_.begin_task();
  }

  Stream stream() const override {
    start_timing();
    ++record_.launches;
    return lane_.stream();
  }
  cublasContext* cublas() const override {
    start_timing();
    record_.launches += 2;
    return lane_.cublas();
  }
  cusolverDnContext* cusolver() const override {
    start_timing();
    return lane_.cusolver();
  }
  GpuLimits limits() const override { return gpu_.limits(); }
  Fault* fault() const override { return record_.job.fault; }
  Ticket ticket() const override { return ticket_; }

  void wait_for(Ticket earlier) override {
    const bool same_lane = earlier.gpu == &gpu_ && earlier.lane == ticket_.lane;
    if (!same_lane) order_after(earlier, lane_.stream(), kernels_await_);
  }
  void copy_after(Ticket earlier) override {
    if (earlier != ticket_) order_after(earlier, lane_.copy_stream(), copies_await_);
  }

  void receive(const StridedCopy& copy, Buffer source) override {
    if (source) record_.sources.push_back(std::move(source));
    if (record_.upload_start == nullptr) record_.upload_start = gpu_.record_event(lane_.copy_stream());
    copy_async(copy, lane_.copy_stream());
  }

  void finish_copies() const override {
    check(cudaStreamSynchronize(lane_.copy_stream()), "copying a tile");
    record_.sources.clear();
  }

  /// Orders what follows on the lane after the job's copies.
  void await_uploads() const {
    if (record_.upload_start == nullptr || record_.upload_end != nullptr) return;
    record_.upload_end = gpu_.record_event(lane_.copy_stream());
    check(cudaStreamWaitEvent(lane_.stream(), record_.upload_end), "waiting for a tile");
  }

 private:
  static void order_after(Ticket earlier, cudaStream_t stream, Tickets& awaited) {
    if (earlier.gpu == nullptr || !awaited.add(earlier)) return;
    auto& gpu = static_cast<CudaGpu&>(*earlier.gpu);
    Pipeline& pipeline = gpu.pipelines_[earlier.lane];
    const std::lock_guard lock(gpu.mutex_);
    // A job that could not be queued has drained its streams.
    if (earlier.number <= pipeline.ended || pipeline.job(earlier.number).end == nullptr) return;
    check(cudaStreamWaitEvent(stream, pipeline.job(earlier.number).end), "ordering two tasks");
  }

  /// The clock starts with the codelet's own work, after its waits and copies.
  void start_timing() const {
    if (record_.start != nullptr) return;
    await_uploads();
    record_.start = gpu_.record_event(lane_.stream());
  }
  void* allocate(std::size_t bytes) const override { return lane_.allocate_scratch(*this, bytes); }

  CudaGpu& gpu_;
  Lane& lane_;
  InFlight& record_;
  const Ticket ticket_;
  Tickets kernels_await_;
  Tickets copies_await_;
};

CudaGpu::CudaGpu(const GpuInfo& info, CUcontext context)
    : info_(info),
      context_(context),
      limits_(limits_of(info)),
      speed_(nominal_speed(info)),
      pipelines_{Pipeline{Lane(true)}, Pipeline{Lane(false)}},
      pool_(*new MemoryPool("memory on GPU " + std::to_string(info.ordinal), device_memory(context),
                            info.memory / 4)),
      pinned_pool_(*new MemoryPool("pinned memory", pinned_memory(context), std::size_t{1} << 20)) {
  // Ending a job must not allocate.
  spare_events_.reserve(events_per_job * (max_jobs_in_flight + 1));
  check(cudaStreamCreateWithFlags(&download_stream_, cudaStreamNonBlocking), "making a stream");
  check(cudaEventCreateWithFlags(&callers_event_, cudaEventDisableTiming), "making an event");
  start_thread("eigentile-gpu", [this] { watch(); }).detach();
}

void CudaGpu::order_after(Stream stream, std::span<Gpu* const> peers) {
  const ScopedContext current(context_);
  const std::lock_guard lock(ordering_);
  check(cudaEventRecord(callers_event_, stream), "marking the caller's stream");
  const auto await = [&](cudaStream_t ours) {
    check(cudaStreamWaitEvent(ours, callers_event_), "waiting for the caller's stream");
  };
  for (const Pipeline& pipeline : pipelines_) await(pipeline.lane.stream());
  for (const Gpu* each : peers) {
    const auto& peer = static_cast<const CudaGpu&>(*each);
    const ScopedContext there(peer.context_);
    for (const Pipeline& pipeline : peer.pipelines_) await(pipeline.lane.copy_stream());
  }
}

cudaEvent_t CudaGpu::record_event(cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (!spare_events_.empty()) {
      event = spare_events_.back();
      spare_events_.pop_back();
    }
  }
  if (event == nullptr) check(cudaEventCreate(&event), "making an event");
  check(cudaEventRecord(event, stream), "marking a task");
  return event;
}

void CudaGpu::enqueue(GpuJob job) noexcept {
  const ScopedContext current(context_);
  const std::lock_guard one_at_a_time(queueing_);
  Pipeline& pipeline = pipelines_[job.lane];
  std::unique_lock lock(mutex_);
  if (fullness() >= 1) wait_for_watcher(lock, [&] { return fullness() <= 2.0 / 3; });
  const Ticket ticket{this, job.lane, pipeline.queued + 1};
  lock.unlock();

  InFlight record{std::move(job)};
  Queue queue(*this, record, ticket);
  const bool caller_has_error_pending = cudaPeekAtLastError() != cudaSuccess;
  record.job.queue(queue);
  record.memory = std::move(queue.held);
  try {
    queue.await_uploads();
    record.end = record_event(pipeline.lane.stream());
    // A user's codelet need not check its own launches.
    if (!caller_has_error_pending) check(cudaGetLastError(), "launching a kernel");
  } catch (...) {
    record.error = std::current_exception();
    cudaStreamSynchronize(pipeline.lane.copy_stream());
    cudaStreamSynchronize(pipeline.lane.stream());
  }

  lock.lock();
  const bool first_urgent = !record.job.attended && urgent_++ == 0;
  const bool wakes_watcher = std::exchange(watcher_is_parked_, false) || first_urgent;
  if (jobs_in_flight() == 0) {
    last_progress_ = Clock::now();
    expected_seconds_ = 0;
  }
  launches_in_flight_ += record.launches;
  expected_seconds_ += record.job.expected_seconds;
  pipeline.job(++pipeline.queued) = std::move(record);
  lock.unlock();
  if (wakes_watcher) watcher_needed_.notify_one();
}

GpuTimes CudaGpu::times_of(const InFlight& record) const {
  GpuTimes times{seconds_between(record.upload_start, record.upload_end),
                 seconds_between(record.start, record.end)};
  if (!record.job.traced) return times;
  // A job ends before it is seen to. So the estimate of the device's clock only ever moves back, towards the
  // promptest sighting; it starts afresh after a pause, as the two clocks drift.
  times.kernel_end = Clock::now();
  if (reference_ != nullptr && times.kernel_end - reference_time_ < std::chrono::seconds(1)) {
    times.kernel_end =
        std::min(times.kernel_end, reference_time_ + from_seconds(seconds_between(reference_, record.end)));
  }
  times.upload_end = times.kernel_end - from_seconds(seconds_between(record.upload_end, record.end));
  return times;
}

bool CudaGpu::end_oldest_job(Pipeline& pipeline) {
  std::unique_lock lock(mutex_);
  if (pipeline.in_flight() == 0) return false;
  // Its slot is not reused before this thread counts it as ended.
  InFlight& oldest = pipeline.job(pipeline.ended + 1);
  lock.unlock();

  GpuTimes times;
  if (!oldest.error) {
    const cudaError_t status = cudaEventQuery(oldest.end);
    if (status == cudaErrorNotReady) return false;
    try {
      check(status, "running a task");
      times = times_of(oldest);
    } catch (...) {
      oldest.error = std::current_exception();
    }
  }

  // Before it counts as ended, for whoever waits for room.
  oldest.memory.clear();
  oldest.sources.clear();
  lock.lock();
  InFlight record = std::move(oldest);
  ++pipeline.ended;
  if (!record.job.attended) --urgent_;
  launches_in_flight_ -= record.launches;
  expected_seconds_ -= record.job.expected_seconds;
  last_progress_ = Clock::now();
  if (record.job.traced && !record.error) {
    std::swap(reference_, record.end);
    reference_time_ = times.kernel_end;
  }
  for (cudaEvent_t event : {record.upload_start, record.upload_end, record.start, record.end}) {
    if (event != nullptr) spare_events_.push_back(event);
  }
  lock.unlock();
  if (record.error) has_failed_ = true;
  record.job.ended(times, std::move(record.error));
  return true;
}

void CudaGpu::end_finished_jobs() {
  const std::unique_lock one_at_a_time(ending_, std::try_to_lock);
  if (!one_at_a_time) return;
  bool any_ended = false;
  for (Pipeline& pipeline : pipelines_) {
    while (end_oldest_job(pipeline)) any_ended = true;
  }
  if (any_ended) job_ended_.notify_all();
}

double CudaGpu::look() {
  const ScopedContext current(context_);
  const bool caller_has_error_pending = cudaPeekAtLastError() != cudaSuccess;
  end_finished_jobs();
  if (!caller_has_error_pending) cudaGetLastError();
  const std::lock_guard lock(mutex_);
  return waiting_pause(remaining_seconds());
}

void CudaGpu::watch() {
  const ScopedContext current(context_);
  // The default slack of 50 us would be added to every sleep.
  prctl(PR_SET_TIMERSLACK, 1000UL);
  for (;;) {
    end_finished_jobs();
    std::unique_lock lock(mutex_);
    // Not at once, or each call of a loop would have to wake it.
    watcher_is_parked_ = jobs_in_flight() == 0 && seconds_since(last_progress_) > idle_pause;
    watcher_needed_.wait(lock, [&] { return !watcher_is_parked_; });
    if (urgent_ == 0) {
      watcher_needed_.wait_for(lock, from_seconds(idle_pause));
      continue;
    }
    const double pause = sleeping_pause(remaining_seconds());
    lock.unlock();
    std::this_thread::sleep_for(from_seconds(pause));
  }
}

}  // namespace

Gpu& make_cuda_gpu(const GpuInfo& info) {
  CUcontext context = retain_primary_context(info.ordinal);
  const ScopedContext current(context);
  return *new CudaGpu(info, context);
}

}  // namespace eigentile::runtime
