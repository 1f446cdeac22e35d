#include "runtime/executors/stream/stream_executor.hpp"

#include <bit>
#include <thread>

#include "runtime/executors/stream/arena.hpp"
#include "runtime/executors/stream/hazards.hpp"
#include "runtime/executors/stream/tasks_in_flight.hpp"
#include "runtime/executors/task_range.hpp"
#include "runtime/gpu/allocation.hpp"
#include "runtime/gpu/polling.hpp"
#include "runtime/graph/failure.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::runtime {
namespace {

// A kernel's fault becomes its operation's status where it lies.
static_assert(sizeof(Fault) == sizeof(Status) && int(Fault::none) == int(Status::ok) &&
              int(Fault::non_finite) == int(Status::non_finite) &&
              int(Fault::numerical) == int(Status::no_convergence) &&
              int(Fault::stalled) == int(Status::stalled) &&
              int(Fault::not_positive_definite) == int(Status::not_positive_definite) &&
              int(Fault::singular) == int(Status::singular));

/// cuBLAS chooses its kernels by this, so it depends on the sizes alone. The most is what it asks for.
std::size_t cublas_workspace_bytes(const Placement& placement) {
  const double most = (placement.has_long_sums ? 32 : 2) << 20;
  return std::bit_floor(
      static_cast<std::size_t>(std::clamp<double>(placement.bytes_held / 4, Arena::small_bytes, most)));
}

class StreamExecutor final : public Executor {
 public:
  StreamExecutor(const Call& call, const Placement& placement, const StreamOptions& options)
      : call_(&call),
        gpu_(*call.gpu()),
        waits_(call.completion() == Completion::on_return),
        is_captured_(call.stream().capture != 0),
        may_fork_(placement.seconds >= placement.policy.two_stream_seconds),
        keeps_workspace_(options.keeps_workspace),
        cublas_bytes_(cublas_workspace_bytes(placement)),
        status_(reinterpret_cast<Fault*>(options.status)),
        limits_(placement.gpu_limits()),
        lockstep_(options.lockstep),
        streams_(gpu_.open_streams(call.stream())) {
    if (status_ != nullptr)
      gpu_.while_current([&] { streams_->clear(bulk_stream, status_, placement.members); });
  }

  Block make_workspace(detail::Layout layout) override {
    layout.device = call_->data();
    const std::size_t bytes = matrix_bytes(layout.rows, layout.cols, layout.element_size);
    Buffer elements;
    if (bytes > 0 && keeps_workspace_) {
      elements = for_both_streams(call_->allocate_result(layout.rows, layout.cols, layout.element_size));
      kept_.push_back(elements);
    } else if (bytes > 0) {
      elements = arena_.allocate_matrix(bytes);
    }
    return make_matrix(layout, std::move(elements), layout.rows, true);
  }

  bool has_room(bool /*for_first_task*/) override { return is_captured_ || fullness() < 1; }
  bool wait_for_room(bool /*for_first_task*/) override {
    poll();
    if (fullness() <= 2.0 / 3) return true;
    std::this_thread::sleep_for(from_seconds(sleeping_pause(in_flight_.remaining_seconds())));
    return false;
  }

  void submit(std::unique_ptr<Task> task) noexcept override {
    Graph& graph = *task->graph;
    task->gpu = &gpu_;
    try {
      if (graph.begin(*task)) gpu_.while_current([&] { launch(task); });
    } catch (...) {
      graph.fail(current_failure());
      drain();
    }
    if (task) Graph::end(std::move(task));
  }

  void close() override {
    const bool frees_now = std::exchange(call_, nullptr)->frees_workspace_in_stream_order();
    std::exception_ptr failure;
    try {
      gpu_.while_current([&] { streams_->join(); });
    } catch (...) {
      failure = std::current_exception();
      drain();
    }
    if (frees_now) arena_.release();
    if (frees_now && lockstep_) kept_.clear();
    if (!waits_ || in_flight_.size() == 0) release_all();
    if (failure) std::rethrow_exception(failure);
  }

  bool is_polled() const override { return true; }
  double poll() noexcept override {
    gpu_.while_current([&] {
      for (int stream = 0; stream < stream_count; ++stream) {
        const std::uint64_t last = in_flight_.end_finished(stream, *streams_);
        if (hazards_) hazards_->forget(stream, last);
      }
    });
    if (call_ == nullptr && in_flight_.size() == 0) release_all();
    return waiting_pause(in_flight_.remaining_seconds());
  }

 private:
  /// What one task's codelet gets.
  class TaskContext final : public CudaContext {
   public:
    TaskContext(StreamExecutor& executor, int stream, LaunchedTask& launched, Fault* fault)
        : executor_(executor), stream_(stream), launched_(launched), fault_(fault) {}

    Stream stream() const override {
      ++launched_.launches;
      return executor_.streams_->handle(stream_);
    }
    cublasContext* cublas() const override {
      launched_.launches += 2;
      std::byte*& workspace = executor_.cublas_workspaces_[stream_];
      if (workspace == nullptr) workspace = executor_.allocate_for_all_members(executor_.cublas_bytes_);
      return executor_.streams_->cublas(stream_, {workspace, executor_.cublas_bytes_});
    }
    cusolverDnContext* cusolver() const override { return executor_.streams_->cusolver(stream_); }
    GpuLimits limits() const override { return executor_.limits_; }
    const detail::Lockstep* lockstep() const override {
      return executor_.lockstep_ ? &*executor_.lockstep_ : nullptr;
    }
    Fault* fault() const override {
      if (fault_ != nullptr) return fault_;
      Fault* const unread = scratch<Fault>(1).data;
      executor_.streams_->clear(stream_, unread);
      return unread;
    }

   private:
    void* allocate(std::size_t bytes) const override {
      return executor_.arena_.allocate_scratch(stream_, bytes);
    }

    StreamExecutor& executor_;
    const int stream_;
    LaunchedTask& launched_;
    Fault* const fault_;
  };

  /// A new block is free only for what follows on the caller's stream, which another thread may be using too.
  Buffer for_both_streams(Buffer block) {
    if (streams_->is_forked()) gpu_.while_current([&] { streams_->fork(); });
    return block;
  }

  Buffer new_block(std::size_t bytes) {
    return for_both_streams(call_->allocate_workspace(static_cast<Index>(bytes), 1, 1));
  }
  std::byte* allocate_for_all_members(std::size_t bytes) {
    return lockstep_ ? static_cast<std::byte*>(kept_.emplace_back(new_block(bytes)).get())
                     : arena_.allocate(bytes);
  }

  double expected_seconds(const Task& task) const {
    if (!lockstep_) return cost_model().seconds(task, &gpu_);
    const auto members = static_cast<double>(lockstep_->members());
    return prior_gpu_seconds(task.body->cost(), gpu_.speed().single_flops / members,
                             gpu_.speed().bytes_per_second / members);
  }

  void drain() noexcept {
    gpu_.while_current([&] { streams_->drain(); });
  }

  void wait_for_other_stream(const Task& task, int stream) {
    const std::uint64_t earlier = hazards_->add(stream, in_flight_.next_number(), task.body->accesses);
    const Event end = earlier > 0 ? in_flight_.end_of(other_stream(stream), earlier) : nullptr;
    if (end != nullptr) streams_->wait(stream, end);
  }

  /// Takes the task over if the call waits for it.
  void launch(std::unique_ptr<Task>& owned) {
    Task& task = *owned;
    if (task.critical && may_fork_ && !hazards_) {
      streams_->fork();
      hazards_.emplace();
    }
    const int stream = hazards_ && task.critical ? critical_stream : bulk_stream;
    if (hazards_) wait_for_other_stream(task, stream);
    LaunchedTask& launched = in_flight_.add(stream, expected_seconds(task));
    if (waits_) {
      launched.task = std::move(owned);
      launched.start = streams_->record(stream, true);
    }
    // Even a codelet that throws may have launched kernels, which the call must wait for.
    try {
      run(task,
          TaskContext(*this, stream, launched, waits_ && !lockstep_ ? task.graph->fault_word() : status_),
          stream);
    } catch (...) {
      task.graph->fail(current_failure());
    }
    // Its matrices may now serve later ones.
    task.body->accesses.clear();
    launched.end = streams_->record(stream, waits_);
  }

  void run(Task& task, const TaskContext& context, int stream) {
    addresses_.clear();
    for (const Access& access : task.body->accesses) {
      const Block& block = access.block;
      addresses_.push_back(is_empty(access) ? Address{}
                                            : block.storage->address_on_device(block.row, block.col));
    }
    arena_.begin_task(stream);
    const TaskRange range(task);
    const Clock::time_point start = Clock::now();
    task.body->run(context, addresses_);
    task.launch_seconds = seconds_since(start);
    task.memory_in_use = gpu_.pool().in_use();
    if (trace::is_on()) trace::launch(task.graph->names_of(task), start, task.launch_seconds);
  }

  /// The bound on tasks is for cancelling, which only a call that waits has time for.
  double fullness() const {
    const auto bulk = static_cast<double>(in_flight_.launches(bulk_stream));
    const auto critical = static_cast<double>(in_flight_.launches(critical_stream));
    if (!waits_) return std::max(bulk, critical) / max_launches_on_a_stream;
    return std::max(static_cast<double>(in_flight_.size()) / max_tasks_in_flight,
                    (bulk + critical) / max_launches_in_flight);
  }

  /// The operation's results may keep its executor for long.
  void release_all() noexcept {
    arena_.release();
    kept_.clear();
    streams_.reset();
    hazards_.reset();
  }

  /// Null once the graph is closed.
  const Call* call_;
  Gpu& gpu_;
  const bool waits_;
  const bool is_captured_;
  const bool may_fork_;
  const bool keeps_workspace_;
  const std::size_t cublas_bytes_;
  Fault* const status_;
  const GpuLimits limits_;
  std::optional<detail::Lockstep> lockstep_;
  std::unique_ptr<CallStreams> streams_;
  Arena arena_{[this](std::size_t bytes) {
    if (!lockstep_) return new_block(bytes);
    Buffer block = new_block(bytes * lockstep_->members());
    lockstep_->add(block.get(), bytes, static_cast<Index>(bytes));
    return block;
  }};
  /// The workspace that does not come from the arena.
  std::vector<Buffer> kept_;
  std::array<std::byte*, stream_count> cublas_workspaces_{};
  /// Empty until the streams fork.
  std::optional<Hazards> hazards_;
  TasksInFlight in_flight_;
  std::vector<Address> addresses_;
};

}  // namespace

std::unique_ptr<Executor> make_stream_executor(const Call& call, const Placement& placement,
                                               const StreamOptions& options) {
  return std::make_unique<StreamExecutor>(call, placement, options);
}

}  // namespace eigentile::runtime
