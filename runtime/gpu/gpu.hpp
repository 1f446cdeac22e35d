// A GPU as the rest of the runtime sees it. Only runtime/cuda/ includes CUDA.
#pragma once

#include <algorithm>
#include <array>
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
#include "runtime/gpu/residents.hpp"
#include "runtime/memory/memory_pool.hpp"
#include "runtime/os/clock.hpp"

namespace eigentile::runtime {

/// Each GPU has two streams: the critical path, at high priority, and the rest.
inline constexpr int stream_count = 2;
inline constexpr int critical_stream = 0;
inline constexpr int bulk_stream = 1;

class Gpu;

/// Names a task that has been queued on a GPU. Numbers ascend along a stream.
struct Ticket {
  /// Null names no task.
  Gpu* gpu = nullptr;
  int stream = 0;
  std::uint64_t number = 0;

  bool operator==(const Ticket&) const = default;
};

/// Some tasks, of which only the last on each stream matters. It allocates only for a second GPU.
class Tickets {
 public:
  /// False if a task that ends no sooner is among them already.
  bool add(Ticket ticket) {
    Ticket& latest = latest_like(ticket);
    if (latest.number >= ticket.number) return false;
    latest = ticket;
    return true;
  }
  /// Some of those that it visits may name no task.
  void for_each(const auto& visit) const {
    for (const Ticket ticket : first_) visit(ticket);
    for (const Ticket ticket : more_) visit(ticket);
  }

 private:
  Ticket& latest_like(Ticket ticket) {
    Ticket& first = first_[ticket.stream];
    if (first.gpu == nullptr || first.gpu == ticket.gpu) return first;
    for (Ticket& known : more_) {
      if (known.gpu == ticket.gpu && known.stream == ticket.stream) return known;
    }
    return more_.emplace_back();
  }

  std::array<Ticket, stream_count> first_{};
  std::vector<Ticket> more_;
};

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
  /// Such a codelet cannot start again on a CPU. If the GPU is full, it may get the host's pinned memory as
  /// scratch, which kernels reach slowly.
  bool may_spill_scratch = false;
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
  /// Orders all later tasks, here and on `peers`, after what is now queued on the host program's `stream`.
  virtual void order_after(Stream stream, std::span<Gpu* const> peers) = 0;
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
  virtual void copy_after_default_stream(void* target, const void* source, std::size_t bytes) = 0;

  Bus& bus() { return bus_; }
  Residents& residents() { return residents_; }

 private:
  Bus bus_;
  Residents residents_;
};

inline void wait_for(Ticket ticket) {
  if (ticket.gpu != nullptr) ticket.gpu->wait(ticket.stream, ticket.number);
}

/// Through the host's allocator if it gave one. The pool stays within `limit` and EIGENTILE_GPU_MEMORY.
Buffer allocate_on(Gpu& gpu, std::size_t bytes, std::size_t limit = MemoryPool::unlimited);
/// The same for a matrix that lives there. If there is no room, others' windows make it.
Buffer reserve_on(Gpu& gpu, std::size_t bytes);
bool host_allocates_gpu_memory();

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
