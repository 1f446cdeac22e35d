// A GPU as the rest of the runtime sees it. Only runtime/gpu/cuda/ includes CUDA.
#pragma once

#include <algorithm>
#include <cstdint>
#include <eigentile/detail/task_body.hpp>
#include <eigentile/settings.hpp>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/gpu/bus.hpp"
#include "runtime/gpu/call_streams.hpp"
#include "runtime/gpu/residents.hpp"
#include "runtime/gpu/ticket.hpp"
#include "runtime/memory/memory_pool.hpp"
#include "runtime/os/clock.hpp"

namespace eigentile::runtime {

/// Runs of bytes, `pitch` apart, on a GPU or else on the host.
struct Pitched {
  void* data = nullptr;
  std::size_t pitch = 0;
  Gpu* gpu = nullptr;
};

/// `count` runs of `bytes` each.
struct StridedCopy {
  Pitched target;
  Pitched source;
  std::size_t bytes = 0;
  std::size_t count = 0;
};

/// The context of the task that is being queued. A ticket that it is given may be of any GPU, and names this
/// task or one that has been queued.
class GpuQueue : public CudaContext {
 public:
  virtual Ticket ticket() const = 0;
  Gpu& gpu() const { return *ticket().gpu; }
  /// Orders this task after another, on the device.
  virtual void wait_for(Ticket earlier) = 0;
  /// Before the codelet runs. Copies overtake earlier tasks, except for those named to `copy_after`.
  /// `source` is held until the task has ended, or `finish_copies` returns.
  virtual void receive(const StridedCopy& copy, Buffer source) = 0;
  virtual void copy_after(Ticket earlier) = 0;
  virtual void finish_copies() const = 0;
  virtual void run(const detail::TaskBody& body, std::span<const detail::Address> addresses) {
    body.run(*this, addresses);
  }

  void hold(const Buffer& memory) const {
    if (std::ranges::count(held, memory) == 0) held.push_back(memory);
  }

  /// What the task has got from the GPU's residents. It stays allocated until the task has ended.
  mutable std::vector<Buffer> held;
  /// Beyond so many bytes in the GPU's pool, the task makes room by eviction.
  std::size_t memory_limit = MemoryPool::unlimited;
  /// What eviction has sent to the host.
  mutable Traffic evicted;
  /// Whether the codelet has asked for its stream or a library's handle, and so may have launched kernels.
  mutable bool has_launched = false;
  /// Whether a CPU would take the task, if the GPU is full before then.
  bool may_withdraw = false;
  /// Whether a task that cannot withdraw then gets the host's pinned memory as scratch. Kernels reach it
  /// slowly.
  bool may_spill_scratch = false;
  bool can_withdraw() const { return may_withdraw && !has_launched; }
  /// Set by a task that has launched nothing, and takes its task back. Its `ended` is then not called.
  bool is_withdrawn = false;
};

/// A task by the device's own clock.
struct GpuTimes {
  double upload_seconds = 0;
  double kernel_seconds = 0;
  /// Only for a traced task.
  Clock::time_point upload_end{};
  Clock::time_point kernel_end{};
};

struct GpuTask {
  int stream = bulk_stream;
  double expected_seconds = 0;
  Fault* fault = nullptr;
  bool traced = false;
  /// Whoever waits for it calls `Gpu::look`, so nothing else need notice its end soon.
  bool attended = false;
  /// Queues the work. Must not throw.
  std::function<void(GpuQueue&)> queue;
  /// Called once, usually on another thread, when the work has ended: with its times, or CUDA's error.
  std::function<void(const GpuTimes& times, std::exception_ptr error)> ended;
};

struct GpuSpeed {
  double single_flops = 0;
  double double_flops = 0;
  double bytes_per_second = 0;
};

/// Any thread may call any member; its own current device is left as it was.
class Gpu {
 public:
  Gpu() = default;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  virtual ~Gpu() = default;

  virtual const GpuInfo& info() const = 0;
  int ordinal() const { return info().ordinal; }
  virtual GpuLimits limits() const = 0;
  virtual GpuSpeed speed() const = 0;

  /// After some errors, such as a kernel's illegal access, every CUDA call of the process fails.
  virtual bool is_lost() = 0;

  virtual MemoryPool& pool() = 0;
  virtual MemoryPool& pinned_pool() = 0;
  virtual std::size_t free_memory() = 0;
  /// A word of pinned memory, set to Fault::none, that kernels write and the host reads.
  virtual std::shared_ptr<Fault> make_fault_word() = 0;
  virtual bool is_pinned(const void* memory) = 0;
  virtual void while_current(const std::function<void()>& action) = 0;

  /// It makes no context on the peer.
  virtual bool has_nvlink_to(int peer) = 0;
  /// Lets copies from `peer` go directly, where the hardware can. Otherwise they pass through the host.
  virtual void connect(Gpu& peer) = 0;

  // For a stream of the host program's. None of these keeps its handle.
  /// Leaves a capture valid. Throws InvalidArgument if using the stream would spoil another's capture.
  virtual CallersStream inspect(Stream stream) = 0;
  virtual bool is_idle(Stream stream) = 0;
  /// Calls `action` on another thread, once what is now queued on the stream has ended or failed.
  virtual void when_reached(Stream stream, std::function<void()> action) = 0;
  /// For a stream that is being captured: memory that the graph allocates and frees in each replay.
  virtual MemorySource graph_memory(Stream stream) = 0;
  /// For the same: keeps other memory for as long as the graph can be replayed.
  virtual void share_with_graph(Stream stream, const Buffer& memory) = 0;
  virtual std::unique_ptr<CallStreams> open_streams(const CallersStream& callers) = 0;

  /// Returns once the task is queued, having slept first if many are in flight.
  virtual void enqueue(GpuTask task) noexcept = 0;
  /// The expected run time of the tasks in flight.
  virtual double backlog_seconds() = 0;
  /// Both sleep until tasks have ended and given back their memory: one, or all that have been queued.
  virtual void wait(int stream, std::uint64_t number) = 0;
  virtual void drain() = 0;
  /// Ends the tasks that have finished, on this thread. Returns the seconds until the next look is due.
  virtual double look() = 0;

  /// Both are complete on return.
  virtual void copy_now(const StridedCopy& copy) = 0;
  virtual void copy_after(Stream stream, void* target, const void* source, std::size_t bytes) = 0;

  Bus& bus() { return bus_; }
  Residents& residents() { return residents_; }

 private:
  Bus bus_;
  Residents residents_;
};

inline void wait_for(Ticket ticket) {
  if (ticket.gpu != nullptr) ticket.gpu->wait(ticket.stream, ticket.number);
}

struct GpuSurvey {
  std::vector<GpuInfo> gpus{};
  std::string why_none{};
  /// Those of `gpus` that cannot be used, by ordinal, and why.
  std::map<int, std::string> unusable{};
};

/// Initialises the CUDA driver, but makes no context.
const GpuSurvey& survey_gpus();
/// The GPU on which the host program has a context, the calling thread's own first. It makes no CUDA call
/// in a process that has not loaded the driver.
std::optional<int> gpu_of_host_program();
/// Makes a context on first use. Throws InvalidArgument, or ResourceError if there is no GPU at all or
/// this one cannot be used.
Gpu& start_gpu(int ordinal);
/// Makes no CUDA call.
std::vector<Gpu*> started_gpus();

}  // namespace eigentile::runtime
