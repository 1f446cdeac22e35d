#include "runtime/executors/starpu_executor.hpp"

#include <starpu.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <eigentile/error.hpp>
#include <mutex>

#include "runtime/cores/backlog.hpp"
#include "runtime/cores/ledger/membership.hpp"
#include "runtime/cores/scheduler.hpp"
#include "runtime/data/storage.hpp"
#include "runtime/executors/execute.hpp"
#include "runtime/executors/gate.hpp"
#include "runtime/executors/shared_executor.hpp"
#include "runtime/executors/starpu_workers.hpp"
#include "runtime/executors/task_placement.hpp"
#include "runtime/graph/failure.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/os/fork.hpp"
#include "runtime/os/malloc_reserve.hpp"
#include "runtime/trace/trace.hpp"

namespace eigentile::runtime {
namespace {

/// Stands for one tile in StarPU's dependency analysis.
using TileHandle = starpu_data_handle_t;

struct HandleAccess {
  TileHandle handle = nullptr;
  bool writes = false;
};

/// The handles of one matrix's tiles, each taken when a task first needs it. They are reused, and
/// unregistered only when StarPU stops, as that would block.
class TileHandles {
 public:
  TileHandles() = default;
  TileHandles(const TileHandles&) = delete;
  TileHandles& operator=(const TileHandles&) = delete;
  ~TileHandles();

  /// Needs the session's mutex.
  TileHandle of(std::size_t tile, std::size_t tile_count);

 private:
  /// Handles from an earlier run of StarPU are void.
  int run_ = 0;
  std::vector<TileHandle> handles_;
};

class StarPuExecutor final : public SharedExecutor {
 public:
  StarPuExecutor(const Placement& placement, std::shared_ptr<Gate> gate)
      : SharedExecutor(placement), gate_(std::move(gate)) {}

  void submit(std::unique_ptr<Task> task) noexcept override;

 private:
  /// Null if the tasks have nothing to wait for.
  const std::shared_ptr<Gate> gate_;
};

constexpr int not_started = -1;
std::atomic<int> started_in_generation = not_started;
std::atomic<int> runs_begun = 0;

struct Session {
  /// Held to start, to stop and to submit: StarPU enters a task in its handles one by one, and two threads
  /// doing so at once could make a cycle.
  std::mutex mutex;
  StarPuWorkers workers;
  std::size_t queue_capacity = 0;

  /// Guards what follows, which the destructor of any matrix touches.
  std::mutex handle_mutex;
  int run = ++runs_begun;
  std::vector<TileHandle> handles;
  /// Has room for all of them.
  std::vector<TileHandle> spare_handles;
};

Session& session() {
  return per_process<Session>([] { return Session(); });
}

int push_task(starpu_task* submitted) {
  Task& task = *static_cast<Task*>(submitted->cl_arg);
  place_task(task);
  const ReadyTask ready{submitted, task.critical, task.is_transfer ? 0 : task.sequence, task.expected_seconds,
                        task.gpu != nullptr ? task.gpu->ordinal() : -1};
  // A copy, as the operation may end as soon as the task has passed.
  const std::shared_ptr<Gate> gate = task.gate;
  starpu_push_task_end(submitted);
  gate ? gate->pass(ready) : scheduler().push(ready);
  return 0;
}

starpu_task* pop_task(unsigned /*context*/) { return static_cast<starpu_task*>(StarPuWorkers::pop()); }

void run_task(void** /*buffers*/, void* argument) {
  ledger::membership().task_begins();
  trace::name_this_thread(starpu_worker_get_id());
  {
    const Token token{Token::AlreadyTaken()};
    execute(std::unique_ptr<Task>(static_cast<Task*>(argument)));
  }
  scheduler().task_ended(starpu_worker_get_id());
}

starpu_sched_policy* policy() {
  static starpu_sched_policy instance = [] {
    starpu_sched_policy made{};
    made.init_sched = [](unsigned) {};
    made.deinit_sched = [](unsigned) {};
    made.push_task = push_task;
    made.pop_task = pop_task;
    made.policy_name = "eigentile";
    made.policy_description = "earliest finish time within a CPU budget";
    made.worker_type = STARPU_WORKER_LIST;
    return made;
  }();
  return &instance;
}

starpu_codelet* codelet() {
  static starpu_codelet instance = [] {
    starpu_codelet made;
    starpu_codelet_init(&made);
    made.where = STARPU_CPU;
    made.cpu_funcs[0] = run_task;
    made.nbuffers = STARPU_VARIABLE_NBUFFERS;
    made.name = "eigentile";
    return made;
  }();
  return &instance;
}

// These two need the session's mutex.
void add_drivers(const Placement& placement) {
  for (std::size_t k = 0; k < placement.gpu_count(); ++k)
    session().workers.add_driver(placement.gpu_at(k).ordinal());
}

void start_workers_for(const Placement& placement) {
  StarPuWorkers& workers = session().workers;
  const auto bytes =
      static_cast<std::size_t>(placement.gpu_first ? 0 : std::min(placement.bytes_held, 0x1p50));
  if (started_in_generation == not_started) {
    [[maybe_unused]] static const bool registered = (finish_tasks_at_exit(), true);
    ledger::membership();
    // Before the start, so that a child that is forked during it leaves StarPU alone.
    started_in_generation = fork_generation();
    try {
      workers.start(policy(), bytes);
    } catch (...) {
      started_in_generation = not_started;
      throw;
    }
  }
  if (!placement.data.is_gpu()) workers.add_cpu_workers(placement.budget, bytes);
  add_drivers(placement);
}

/// StarPU calls `push_task` where nothing may fail.
void make_room_in_queues() {
  const std::size_t tasks = backlog().tasks();
  if (tasks <= session().queue_capacity) return;
  scheduler().reserve(2 * tasks);
  session().queue_capacity = 2 * tasks;
}

TileHandle take_handle() {
  Session& state = session();
  const std::lock_guard lock(state.handle_mutex);
  if (!state.spare_handles.empty()) {
    TileHandle handle = state.spare_handles.back();
    state.spare_handles.pop_back();
    return handle;
  }
  require_malloc_reserve();
  if (state.spare_handles.capacity() <= state.handles.size())
    state.spare_handles.reserve(2 * state.handles.size() + 1);
  starpu_void_data_register(&state.handles.emplace_back());
  return state.handles.back();
}

TileHandles::~TileHandles() {
  if (handles_.empty() || started_in_generation != fork_generation()) return;
  Session& state = session();
  const std::lock_guard lock(state.handle_mutex);
  if (run_ != state.run) return;
  std::ranges::copy_if(handles_, std::back_inserter(state.spare_handles),
                       [](TileHandle each) { return each != nullptr; });
}

TileHandle TileHandles::of(std::size_t tile, std::size_t tile_count) {
  if (const int run = session().run; run_ != run) {
    handles_.assign(tile_count, nullptr);
    run_ = run;
  }
  if (handles_[tile] == nullptr) handles_[tile] = take_handle();
  return handles_[tile];
}

/// Each tile once, as written if any access writes it.
std::vector<HandleAccess> handles_of(const Task& task) {
  std::vector<HandleAccess> handles;
  for (const Access& access : task.body->accesses) {
    if (is_empty(access)) continue;
    Storage& storage = *access.block.storage;
    if (!storage.handles) storage.handles = std::make_shared<TileHandles>();
    auto& of_tiles = *static_cast<TileHandles*>(storage.handles.get());
    const TileGrid& tiles = storage.tiles();
    tiles.for_each(Area::of(access.block), [&](const TileGrid::Tile& tile) {
      handles.push_back({of_tiles.of(tiles.number_of(tile), tiles.count()), access.mode != Mode::in});
    });
  }
  std::ranges::sort(handles, [](const HandleAccess& a, const HandleAccess& b) {
    return a.handle != b.handle ? std::less()(a.handle, b.handle) : a.writes && !b.writes;
  });
  const auto repeats = std::ranges::unique(handles, {}, &HandleAccess::handle);
  handles.erase(repeats.begin(), repeats.end());
  return handles;
}

starpu_task* make_starpu_task(const std::vector<HandleAccess>& handles) {
  require_malloc_reserve();
  starpu_task* task = starpu_task_create();
  task->cl = codelet();
  task->nbuffers = static_cast<int>(handles.size());
  if (task->nbuffers > STARPU_NMAXBUFS) {
    // StarPU frees both with the task.
    task->dyn_handles = static_cast<TileHandle*>(std::calloc(handles.size(), sizeof(TileHandle)));
    task->dyn_modes =
        static_cast<starpu_data_access_mode*>(std::calloc(handles.size(), sizeof *task->dyn_modes));
    if (task->dyn_handles == nullptr || task->dyn_modes == nullptr) {
      task->destroy = 0;
      starpu_task_destroy(task);
      throw OutOfMemory("the host is out of memory");
    }
  }
  for (int i = 0; i < task->nbuffers; ++i) {
    (task->dyn_handles != nullptr ? task->dyn_handles : task->handles)[i] = handles[i].handle;
    (task->dyn_modes != nullptr ? task->dyn_modes : task->modes)[i] =
        handles[i].writes ? STARPU_RW : STARPU_R;
  }
  return task;
}

void StarPuExecutor::submit(std::unique_ptr<Task> task) noexcept {
  try {
    if (!starpu_is_usable()) throw ResourceError("an Operation cannot be continued in a forked child");
    const std::lock_guard lock(session().mutex);
    // `shutdown` may have ended the workers since the operation was placed.
    if (started_in_generation == not_started) start_workers_for(placement_);
    add_drivers(placement_);
    make_room_in_queues();
    if (!task->gate) task->gate = gate_;
    if (task->gate) task->gate->expect_task();
    starpu_task* submitted = make_starpu_task(handles_of(*task));
    submitted->cl_arg = task.get();
    if (starpu_task_submit(submitted) != 0) throw ResourceError("StarPU refused a task");
    [[maybe_unused]] const Task* now_run_tasks = task.release();
  } catch (...) {
    task->graph->fail(current_failure());
    Graph::end(std::move(task));
  }
}

}  // namespace

bool starpu_is_usable() {
  return started_in_generation == not_started || started_in_generation == fork_generation();
}

void start_starpu(const Placement& placement) {
  const std::lock_guard lock(session().mutex);
  require_malloc_reserve();
  start_workers_for(placement);
}

void add_cpu_workers(int budget) noexcept {
  if (started_in_generation != fork_generation()) return;
  const std::lock_guard lock(session().mutex);
  try {
    if (started_in_generation != not_started) session().workers.add_cpu_workers(budget, 0);
  } catch (const std::bad_alloc&) {
    return;
  }
}

void stop_starpu() {
  Session& state = session();
  const std::lock_guard lock(state.mutex);
  if (started_in_generation != fork_generation() || backlog().tasks() > 0) return;
  // A task has ended for us a moment before it has for StarPU.
  starpu_task_wait_for_all();
  std::vector<TileHandle> handles;
  {
    const std::lock_guard handle_lock(state.handle_mutex);
    state.run = ++runs_begun;
    handles.swap(state.handles);
    state.spare_handles = std::vector<TileHandle>();
  }
  for (TileHandle handle : handles) starpu_data_unregister_no_coherency(handle);
  state.workers.stop();
  started_in_generation = not_started;
}

std::unique_ptr<Executor> make_starpu_executor(const Call& call, const Placement& placement) {
  std::shared_ptr<Gate> gate;
  if (call.gpu() != nullptr && !call.gpu()->is_idle(call.stream().handle)) {
    gate = std::make_shared<Gate>();
    call.gpu()->when_reached(call.stream().handle, [gate] { gate->open(); });
  }
  return std::make_unique<StarPuExecutor>(placement, std::move(gate));
}

}  // namespace eigentile::runtime
