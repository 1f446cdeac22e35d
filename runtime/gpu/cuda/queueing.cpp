// Puts tasks on a GPU's streams.
#include "runtime/cores/inside_task.hpp"
#include "runtime/gpu/cuda/copies.hpp"
#include "runtime/gpu/cuda/cuda_gpu.hpp"

namespace eigentile::runtime {

class CudaGpu::Queue final : public GpuQueue {
 public:
  Queue(CudaGpu& gpu, InFlight& record, Ticket ticket)
      : gpu_(gpu), compute_(gpu.pipelines_[ticket.stream].compute), record_(record), ticket_(ticket) {
    compute_.begin_task();
  }

  Stream stream() const override {
    start_timing();
    ++record_.launches;
    return compute_.stream();
  }
  cublasContext* cublas() const override {
    start_timing();
    record_.launches += 2;
    return compute_.cublas();
  }
  cusolverDnContext* cusolver() const override {
    start_timing();
    return compute_.cusolver();
  }
  GpuLimits limits() const override { return gpu_.limits(); }
  Fault* fault() const override { return record_.task.fault; }
  Ticket ticket() const override { return ticket_; }

  void wait_for(Ticket earlier) override {
    const bool same_stream = earlier.gpu == &gpu_ && earlier.stream == ticket_.stream;
    if (!same_stream) order_after(earlier, compute_.stream(), kernels_await_);
  }
  void copy_after(Ticket earlier) override {
    if (earlier != ticket_) order_after(earlier, compute_.copy_stream(), copies_await_);
  }

  void receive(const StridedCopy& copy, Buffer source) override {
    if (source) record_.sources.push_back(std::move(source));
    if (record_.upload_start == nullptr) record_.upload_start = gpu_.record_event(compute_.copy_stream());
    copy_async(copy, compute_.copy_stream());
  }

  void finish_copies() const override {
    check(cudaStreamSynchronize(compute_.copy_stream()), "copying a tile");
    record_.sources.clear();
  }

  /// Orders what follows on the stream after the task's copies.
  void await_uploads() const {
    if (record_.upload_start == nullptr || record_.upload_end != nullptr) return;
    record_.upload_end = gpu_.record_event(compute_.copy_stream());
    check(cudaStreamWaitEvent(compute_.stream(), record_.upload_end), "waiting for a tile");
  }

 private:
  static void order_after(Ticket earlier, cudaStream_t stream, Tickets& awaited) {
    if (earlier.gpu == nullptr || !awaited.add(earlier)) return;
    auto& gpu = static_cast<CudaGpu&>(*earlier.gpu);
    Pipeline& pipeline = gpu.pipelines_[earlier.stream];
    const std::lock_guard lock(gpu.mutex_);
    // A task that could not be queued has drained its streams.
    if (earlier.number <= pipeline.ended || pipeline.task(earlier.number).end == nullptr) return;
    check(cudaStreamWaitEvent(stream, pipeline.task(earlier.number).end), "ordering two tasks");
  }

  /// The clock starts with the codelet's own work, after its waits and copies.
  void start_timing() const {
    if (record_.start != nullptr) return;
    has_launched = true;
    await_uploads();
    record_.start = gpu_.record_event(compute_.stream());
  }
  void* allocate(std::size_t bytes) const override { return compute_.allocate_scratch(*this, bytes); }

  CudaGpu& gpu_;
  ComputeStream& compute_;
  InFlight& record_;
  const Ticket ticket_;
  Tickets kernels_await_;
  Tickets copies_await_;
};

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

void CudaGpu::enqueue(GpuTask task) noexcept {
  const ScopedContext current(context_);
  const std::lock_guard one_at_a_time(queueing_);
  const DrivingGpu driving;
  Pipeline& pipeline = pipelines_[task.stream];
  std::unique_lock lock(mutex_);
  if (fullness() >= 1) wait_for_watcher(lock, [&] { return fullness() <= 2.0 / 3; });
  const Ticket ticket{this, task.stream, pipeline.queued + 1};
  lock.unlock();

  InFlight record{std::move(task)};
  Queue queue(*this, record, ticket);
  const bool caller_has_error_pending = cudaPeekAtLastError() != cudaSuccess;
  record.task.queue(queue);
  if (queue.is_withdrawn) record.task.ended = nullptr;
  record.memory = std::move(queue.held);
  try {
    queue.await_uploads();
    record.end = record_event(pipeline.compute.stream());
    // A user's codelet need not check its own launches.
    if (!caller_has_error_pending) check(cudaGetLastError(), "launching a kernel");
  } catch (...) {
    record.error = std::current_exception();
    cudaStreamSynchronize(pipeline.compute.copy_stream());
    cudaStreamSynchronize(pipeline.compute.stream());
  }

  lock.lock();
  const bool first_urgent = !record.task.attended && urgent_++ == 0;
  const bool wakes_watcher = std::exchange(watcher_is_parked_, false) || first_urgent;
  if (tasks_in_flight() == 0) {
    last_progress_ = Clock::now();
    expected_seconds_ = 0;
  }
  launches_in_flight_ += record.launches;
  expected_seconds_ += record.task.expected_seconds;
  pipeline.task(++pipeline.queued) = std::move(record);
  lock.unlock();
  if (wakes_watcher) watcher_needed_.notify_one();
}

}  // namespace eigentile::runtime
