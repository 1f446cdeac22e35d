// The transport, on StarPU-MPI.
//
// The library's own StarPU is hidden inside it, and must not need MPI. So this library has a second one, with
// no workers, whose only work is StarPU-MPI's requests.
#include <starpu_mpi.h>

#include <eigentile/mpi.hpp>
#include <mutex>

#include "mpi/message_handle.hpp"
#include "mpi/pacing.hpp"
#include "runtime/os/thread.hpp"
#include "runtime/ranks/ranks.hpp"

namespace eigentile::mpi {
namespace {

using runtime::Message;

/// StarPU-MPI stores smaller ones that come early.
constexpr std::size_t most_eager_bytes = std::size_t{64} << 10;

std::atomic<bool> is_finalized = false;

struct Request {
  Message message;
  std::function<void(Message)> done;

  static void complete(void* argument) {
    const std::unique_ptr<Request> request(static_cast<Request*>(argument));
    note_progress();
    request->done(std::move(request->message));
  }
};

class StarPuTransport final : public runtime::Transport {
 public:
  StarPuTransport(MPI_Comm duplicate, bool shares_mpi) : communicator_(duplicate), shares_mpi_(shares_mpi) {
    MPI_Comm_rank(duplicate, &rank_);
    MPI_Comm_size(duplicate, &size_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void send(int peer, std::int64_t number, Message message, std::function<void()> sent) override {
    const auto start =
        message.size > most_eager_bytes ? starpu_mpi_issend_detached : starpu_mpi_isend_detached;
    post(start, peer, tag_of(number, rank_, peer),
         {std::move(message), [sent = std::move(sent)](Message) { sent(); }});
  }
  void receive(int peer, std::int64_t number, std::function<void(Message)> received) override {
    post(starpu_mpi_irecv_detached, peer, tag_of(number, peer, rank_), {{}, std::move(received)});
  }

  void require_open() const override {
    if (is_finalized) throw InvalidArgument("MPI has been finalised");
  }
  void settle() override {
    if (!shares_mpi_) wait_until_thread_sleeps();
  }

 private:
  /// StarPU-MPI finds synchronous requests by tag and peer, whichever way they go.
  static starpu_mpi_tag_t tag_of(std::int64_t number, int from, int to) {
    return 2 * number + (from < to ? 1 : 0);
  }

  void post(decltype(starpu_mpi_isend_detached)* start, int peer, starpu_mpi_tag_t tag, Request given) const {
    auto* const request = new Request(std::move(given));
    starpu_data_handle_t handle = register_message(request->message);
    note_progress();
    start(handle, peer, tag, communicator_, Request::complete, request);
    starpu_data_unregister_submit(handle);
  }

  MPI_Comm communicator_;
  /// Whether the program may call MPI while our thread does.
  const bool shares_mpi_;
  int rank_ = 0;
  int size_ = 0;
};

/// StarPU-MPI listens on every communicator that it has seen, so the duplicates last as long as it does.
class Session {
 public:
  static Session& get() {
    static auto* const session = new Session;
    return *session;
  }

  detail::RanksPtr join(MPI_Comm communicator) {
    const std::lock_guard lock(mutex_);
    void* attribute = nullptr;
    int is_known = 0;
    if (key_ != MPI_KEYVAL_INVALID)
      MPI_Comm_get_attr(communicator, key_, static_cast<void*>(&attribute), &is_known);
    if (is_known != 0) return *static_cast<detail::RanksPtr*>(attribute);

    int threads = 0;
    MPI_Query_thread(&threads);
    if (threads < MPI_THREAD_SERIALIZED)
      throw InvalidArgument(
          "eigentile calls MPI from a thread of its own: initialise it by MPI_Init_thread, with "
          "MPI_THREAD_SERIALIZED or more");
    MPI_Comm duplicate = MPI_COMM_NULL;
    MPI_Comm_dup(communicator, &duplicate);
    if (duplicates_.empty()) start(duplicate);
    duplicates_.push_back(duplicate);
    starpu_mpi_comm_register(duplicate);
    auto* const ranks = new detail::RanksPtr(std::make_shared<runtime::Ranks>(
        std::make_unique<StarPuTransport>(duplicate, threads == MPI_THREAD_MULTIPLE)));
    MPI_Comm_set_attr(communicator, key_, ranks);
    return *ranks;
  }

 private:
  void start(MPI_Comm first) {
    int status = 0;
    // On a thread of its own, as hwloc moves the thread that explores the machine.
    runtime::start_thread("eigentile", [&] {
      starpu_driver never_launched{};
      never_launched.type = STARPU_CPU_WORKER;
      starpu_conf configuration;
      starpu_conf_init(&configuration);
      configuration.ncpus = 1;
      configuration.not_launched_drivers = &never_launched;
      configuration.n_not_launched_drivers = 1;
      configuration.catch_signals = 0;
      configuration.precedence_over_environment_variables = 1;
      share_allocator_with_starpu();
      status = starpu_mpi_init_conf(nullptr, nullptr, 0, first, &configuration);
    }).join();
    if (status != 0) throw ResourceError("StarPU-MPI did not start");

    const auto forget = [](MPI_Comm, int, void* attribute, void*) {
      delete static_cast<detail::RanksPtr*>(attribute);
      return MPI_SUCCESS;
    };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key_, nullptr);
    // MPI_Finalize deletes this attribute first of all.
    const auto on_finalize = [](MPI_Comm, int, void*, void*) {
      get().stop();
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  }

  void stop() {
    is_finalized = true;
    starpu_mpi_shutdown_comm(duplicates_[0]);
    for (MPI_Comm& duplicate : duplicates_) MPI_Comm_free(&duplicate);
  }

  std::mutex mutex_;
  int key_ = MPI_KEYVAL_INVALID;
  std::vector<MPI_Comm> duplicates_;
};

}  // namespace
}  // namespace eigentile::mpi

eigentile::detail::RanksPtr eigentile::detail::join_communicator(MPI_Comm communicator) {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  if (has_begun == 0 || has_ended != 0) throw InvalidArgument("MPI is not initialised");
  int joins_two_groups = 1;
  if (communicator != MPI_COMM_NULL) MPI_Comm_test_inter(communicator, &joins_two_groups);
  if (joins_two_groups != 0) throw InvalidArgument("the communicator is null, or joins two groups");
  return mpi::Session::get().join(communicator);
}

/// For the Python binding, which finds it by name, and so is built with no MPI. It may throw.
extern "C" void eigentile_mpi_join(int fortran_handle, eigentile::detail::RanksPtr* ranks) {
  *ranks = eigentile::detail::join_communicator(MPI_Comm_f2c(fortran_handle));
}
