#include "runtime/gpu/cuda/stream_pool.hpp"

#include <algorithm>

namespace eigentile::runtime {
namespace {

/// A list of the one element, or an empty one for the end.
template <class T>
std::list<T> take(std::list<T>& from, typename std::list<T>::iterator position) {
  std::list<T> taken;
  if (position != from.end()) taken.splice(taken.end(), from, position);
  return taken;
}

}  // namespace

class StreamPool::Loan final : public CallStreams {
 public:
  Loan(StreamPool& pool, const CallersStream& callers) : pool_(pool), callers_(callers) {}
  ~Loan() override {
    give_back();
    while (!events_.empty()) recycle(events_.front().event);
  }

  Stream handle(int stream) const override {
    return is_forked() ? side_.front().streams[stream] : callers_.handle;
  }
  bool is_forked() const override { return !side_.empty(); }

  void fork() override {
    if (!is_forked()) side_ = pool_.take_side_streams(callers_);
    cudaEvent_t now = record_on(callers_.handle, false);
    for (int stream = 0; stream < stream_count; ++stream) wait(stream, now);
    recycle(now);
  }

  void join() override {
    for (int stream = 0; is_forked() && stream < stream_count; ++stream) {
      cudaEvent_t end = record(stream, false);
      check(cudaStreamWaitEvent(callers_.handle, end), "joining the caller's stream");
      recycle(end);
    }
    give_back();
  }

  void drain() noexcept override {
    if (callers_.capture != 0) return;
    for (int stream = 0; stream < stream_count; ++stream) cudaStreamSynchronize(handle(stream));
    cudaStreamSynchronize(callers_.handle);
  }

  cublasContext* cublas(int stream, std::span<std::byte> workspace) override {
    return libraries().cublas(handle(stream), workspace);
  }
  cusolverDnContext* cusolver(int stream) override { return libraries().cusolver(handle(stream)); }
  void clear(int stream, Fault* faults, Index count) override {
    check(cudaMemsetAsync(faults, 0, count * sizeof(Fault), handle(stream)), "clearing a status");
  }

  Event record(int stream, bool timed) override { return record_on(handle(stream), timed); }
  void recycle(Event event) noexcept override {
    const auto position = std::ranges::find(events_, event, &PooledEvent::event);
    if (position == events_.end()) return;
    const std::lock_guard lock(pool_.mutex_);
    std::list<PooledEvent>& spares = pool_.events_[position->timed ? 1 : 0];
    spares.splice(spares.begin(), events_, position);
  }
  void wait(int stream, Event event) override {
    check(cudaStreamWaitEvent(handle(stream), event), "ordering two tasks");
  }
  bool has_reached(Event event) override {
    pool_.last_use_ = Clock::now();
    return runtime::has_reached(event);
  }
  double seconds_between(Event first, Event second) const override {
    return runtime::seconds_between(first, second);
  }

 private:
  cudaEvent_t record_on(cudaStream_t stream, bool timed) {
    events_.splice(events_.end(), pool_.take_event(timed));
    check(cudaEventRecord(events_.back().event, stream), "marking a task");
    return events_.back().event;
  }

  Libraries& libraries() {
    if (libraries_.empty()) {
      const std::lock_guard lock(pool_.mutex_);
      libraries_ = take(pool_.libraries_, pool_.libraries_.begin());
    }
    return libraries_.empty() ? libraries_.emplace_back() : libraries_.front();
  }

  void give_back() noexcept {
    pool_.last_use_ = Clock::now();
    if (side_.empty() && libraries_.empty()) return;
    const ScopedContext current(pool_.context_);
    for (Libraries& each : libraries_) each.unbind();
    const std::lock_guard lock(pool_.mutex_);
    pool_.side_streams_.splice(pool_.side_streams_.begin(), side_);
    pool_.libraries_.splice(pool_.libraries_.begin(), libraries_);
  }

  StreamPool& pool_;
  const CallersStream callers_;
  // Each of these two has one element, or none.
  std::list<SideStreams> side_;
  std::list<Libraries> libraries_;
  std::list<PooledEvent> events_;
};

std::unique_ptr<CallStreams> StreamPool::open(const CallersStream& callers) {
  return std::make_unique<Loan>(*this, callers);
}

std::list<StreamPool::SideStreams> StreamPool::take_side_streams(const CallersStream& callers) {
  const auto served_this_caller = [&](const SideStreams& side) {
    return side.order == callers.order && side.capture == callers.capture;
  };
  // Streams that have joined a capture stay part of it until it ends, and until then must not be queried.
  const auto is_free = [](const SideStreams& side) {
    return std::ranges::all_of(side.streams, [&](cudaStream_t stream) {
      return (side.capture == 0 || capture_of(stream) == 0) && is_idle(stream);
    });
  };
  std::unique_lock lock(mutex_);
  auto found = std::ranges::find_if(side_streams_, served_this_caller);
  if (found == side_streams_.end()) found = std::ranges::find_if(side_streams_, is_free);
  std::list<SideStreams> taken = take(side_streams_, found);
  lock.unlock();
  if (taken.empty()) {
    taken.emplace_back();
    for (int stream = 0; stream < stream_count; ++stream)
      taken.front().streams[stream] = make_stream(stream == critical_stream);
  }
  taken.front().order = callers.order;
  taken.front().capture = callers.capture;
  return taken;
}

std::list<StreamPool::PooledEvent> StreamPool::take_event(bool timed) {
  std::unique_lock lock(mutex_);
  std::list<PooledEvent>& spares = events_[timed ? 1 : 0];
  std::list<PooledEvent> taken = take(spares, spares.begin());
  lock.unlock();
  if (taken.empty()) {
    cudaEvent_t& event = taken.emplace_back(PooledEvent{nullptr, timed}).event;
    check(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
          "making an event");
  }
  return taken;
}

}  // namespace eigentile::runtime
