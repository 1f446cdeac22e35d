#include "bench/simulate/recorder.hpp"

#include <sys/mman.h>

#include <array>
#include <eigentile/error.hpp>
#include <eigentile/memory.hpp>
#include <map>

#include "runtime/config/policy.hpp"
#include "runtime/cores/scheduler.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/trace/wording.hpp"

namespace eigentile::simulate {
namespace {

using namespace runtime;

struct Recording {
  TaskTimes times;
  Script script;
  /// The place in the script of each task, by GPU, stream and number.
  std::map<std::tuple<int, int, std::uint64_t>, std::size_t> tasks;
  /// The GPU for which a task is being queued, and what that thread has waited for since its last step.
  int driver = host;
  Tasks awaited;
  double kernel_seconds = 0;
  double measured_seconds = 0;

  void add(Tasks& list, Ticket ticket) {
    if (ticket.gpu == nullptr) return;
    const auto task = tasks.find({ticket.gpu->ordinal(), ticket.stream, ticket.number});
    if (task != tasks.end() && std::ranges::count(list, task->second) == 0) list.push_back(task->second);
  }

  void block_driver(std::vector<Copy> copies = {}) {
    if (awaited.empty() && copies.empty()) return;
    script.steps.push_back(
        {.gpu = driver, .before_copies = std::exchange(awaited, {}), .copies = std::move(copies)});
  }

  double seconds_of(const detail::TaskBody& body) {
    const auto [seconds, is_measured] = times.estimate(codelet_name(body.codelet().name()), body.cost());
    kernel_seconds += seconds;
    measured_seconds += is_measured ? seconds : 0;
    return seconds;
  }
};

Recording& recording() {
  static Recording instance;
  return instance;
}

Copy copy_of(const StridedCopy& copy) {
  const auto place = [](const Pitched& side) { return side.gpu != nullptr ? side.gpu->ordinal() : host; };
  return {place(copy.source), place(copy.target), static_cast<double>(copy.bytes * copy.count)};
}

class RecordingQueue final : public GpuQueue {
 public:
  explicit RecordingQueue(Ticket ticket)
      : step{ticket.gpu->ordinal(), true, ticket.stream}, ticket_(ticket) {}

  Ticket ticket() const override { return ticket_; }
  void wait_for(Ticket earlier) override { recording().add(step.before_kernels, earlier); }
  void copy_after(Ticket earlier) override { recording().add(step.before_copies, earlier); }
  void receive(const StridedCopy& copy, Buffer /*source*/) override { step.copies.push_back(copy_of(copy)); }
  void finish_copies() const override {}
  void run(const detail::TaskBody& body, std::span<const detail::Address> /*addresses*/) override {
    step.kernel_seconds = recording().seconds_of(body);
    // More steps than these are those of a persistent kernel.
    step.launches = std::min(body.cost().gpu_steps, 32.0);
  }

  Stream stream() const override { return nullptr; }
  cublasContext* cublas() const override { return nullptr; }
  cusolverDnContext* cusolver() const override { return nullptr; }
  GpuLimits limits() const override { return recording().times.model.limits; }
  Fault* fault() const override { return nullptr; }

  Step step;

 private:
  void* allocate(std::size_t /*bytes*/) const override { return nullptr; }

  Ticket ticket_;
};

MemorySource addresses_only() {
  return {[](std::size_t bytes) {
            void* memory =
                mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
            return memory != MAP_FAILED ? memory : nullptr;
          },
          [](void* memory, std::size_t bytes) { munmap(memory, bytes); }};
}

class RecordingGpu final : public Gpu {
 public:
  explicit RecordingGpu(GpuInfo info) : info_(std::move(info)) {}

  void enqueue(GpuTask task) noexcept override {
    Recording& all = recording();
    const std::uint64_t number = ++queued_.at(task.stream);
    RecordingQueue queue({this, task.stream, number});
    // What was awaited so far, the caller has awaited.
    all.block_driver();
    all.driver = ordinal();
    task.queue(queue);
    all.block_driver();
    all.driver = host;
    all.tasks[{ordinal(), task.stream, number}] = all.script.steps.size();
    all.script.steps.push_back(std::move(queue.step));
    task.ended({.kernel_seconds = all.script.steps.back().kernel_seconds}, nullptr);
  }
  void wait(int stream, std::uint64_t number) override {
    recording().add(recording().awaited, {this, stream, number});
  }
  void drain() override {
    for (int stream = 0; stream < stream_count; ++stream) wait(stream, queued_.at(stream));
  }
  void copy_now(const StridedCopy& copy) override { recording().block_driver({copy_of(copy)}); }

  const GpuInfo& info() const override { return info_; }
  GpuLimits limits() const override { return recording().times.model.limits; }
  GpuSpeed speed() const override { return recording().times.model.speed; }
  bool is_lost() override { return false; }
  MemoryPool& pool() override { return pool_; }
  MemoryPool& pinned_pool() override { return pinned_pool_; }
  std::size_t free_memory() override { return info_.memory - std::min(info_.memory, pool_.in_use()); }
  std::shared_ptr<Fault> make_fault_word() override { return std::make_shared<Fault>(); }
  bool is_pinned(const void* /*memory*/) override { return false; }
  void while_current(const std::function<void()>& action) override { action(); }
  bool has_nvlink_to(int /*peer*/) override { return recording().script.link.is_nvlink; }
  void connect(Gpu& /*peer*/) override {}
  CallersStream inspect(Stream /*stream*/) override { return {}; }
  bool is_idle(Stream /*stream*/) override { return true; }
  void when_reached(Stream /*stream*/, std::function<void()> action) override { action(); }
  MemorySource graph_memory(Stream /*stream*/) override { return addresses_only(); }
  void share_with_graph(Stream /*stream*/, const runtime::Buffer& /*memory*/) override {}
  std::unique_ptr<CallStreams> open_streams(const CallersStream& /*callers*/) override {
    throw ResourceError("the stream executor is not simulated");
  }
  double look() override { return 0; }
  double backlog_seconds() override { return 0; }
  void copy_after(Stream /*stream*/, void* /*target*/, const void* /*source*/,
                  std::size_t /*bytes*/) override {}

 private:
  GpuInfo info_;
  MemoryPool pool_{"simulated GPU memory", addresses_only(), 0};
  MemoryPool pinned_pool_{"simulated pinned memory", addresses_only(), 0};
  std::array<std::uint64_t, stream_count> queued_{};
};

}  // namespace

void use_task_times(TaskTimes times) { recording().times = std::move(times); }

std::shared_ptr<void> reserve_addresses(std::size_t bytes) {
  const MemorySource source = addresses_only();
  return {source.allocate(bytes), [=](void* memory) { source.release(memory, bytes); }};
}

Script record(int gpus, const Link& link, const std::function<void()>& call) {
  std::string ordinals = "0";
  for (int ordinal = 1; ordinal < gpus; ++ordinal) ordinals += "," + std::to_string(ordinal);
  set_gpus(ordinals);
  Recording& all = recording();
  all = {.times = std::move(all.times), .script = {gpus, link}, .tasks = {}, .awaited = {}};
  {
    // With a token, tasks are queued as they are submitted, so every run gives the same script.
    const Token token;
    call();
  }
  all.script.measured_part = all.measured_seconds / all.kernel_seconds;
  return std::move(all.script);
}

}  // namespace eigentile::simulate

// In place of runtime/config/policy.cpp and runtime/gpu/cuda/devices.cpp.
namespace eigentile::runtime {

const Policy& default_policy() {
  // The tasks of one GPU are the same under each executor, and only the shared streams are recorded.
  static constexpr Policy policy{.uses_callers_stream = false};
  return policy;
}

const GpuSurvey& survey_gpus() {
  static const GpuSurvey survey = [] {
    GpuSurvey made;
    for (int ordinal = 0; ordinal < simulate::most_gpus; ++ordinal)
      made.gpus.push_back({ordinal, simulate::recording().times.model.name,
                           simulate::recording().times.model.memory,
                           simulate::recording().times.model.limits.multiprocessors, 90});
    return made;
  }();
  return survey;
}

std::vector<Gpu*> started_gpus() {
  static const std::vector<Gpu*> all = [] {
    std::vector<Gpu*> made;
    for (const GpuInfo& info : survey_gpus().gpus) made.push_back(new simulate::RecordingGpu(info));
    return made;
  }();
  return all;
}

Gpu& start_gpu(int ordinal) { return *started_gpus().at(ordinal); }

std::optional<int> gpu_of_host_program() { return std::nullopt; }

}  // namespace eigentile::runtime
