// One collective call, from the ranks' agreement on its arguments to their agreement on its outcome.
//
// Each rank sends every other a note when it begins, and one when it stops. Between those, messages are
// numbered in the order of the tasks, which is the same everywhere. A rank that fails stops at once. Its last
// note fails the others, and says which of their messages still lack a counterpart.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "runtime/graph/graph.hpp"
#include "runtime/ranks/directory.hpp"
#include "runtime/ranks/notes.hpp"

namespace eigentile::runtime {

class Round : public std::enable_shared_from_this<Round> {
 public:
  /// All ranks must give the same description, which is also for the message if they do not.
  static std::shared_ptr<Round> create(const std::shared_ptr<Ranks>& ranks, std::string description);

  const std::shared_ptr<Ranks>& ranks() const { return ranks_; }

  // For the thread that makes the call.
  /// Appends to the numbers that `begin` shows the others.
  void offer(std::initializer_list<Index> numbers) { offer_.insert(offer_.end(), numbers); }
  /// Waits for all ranks. Throws if they disagree, or one has failed.
  void begin();
  const std::vector<Index>& offer_of(int rank) const { return peers_[rank].first.numbers; }
  /// Its tasks end with the round, and fail with it.
  void attach(std::shared_ptr<Graph> graph);
  /// Gives a new matrix the number by which later rounds know it.
  void name(const Block& matrix);
  /// Notes a task that all ranks submit, whoever runs it.
  void witness(const detail::TaskBody& body);
  /// Waits for this rank's tasks and for all ranks, and returns the failure that all of them return.
  /// `own` is what has cut this rank's part short. Later calls return the same.
  std::exception_ptr finish(const std::exception_ptr& own = nullptr) noexcept;
  bool is_finished() const { return outcome_.has_value(); }
  /// Runs when this rank's tasks have ended.
  std::function<void()> on_idle;

  /// A number must be passed to `send` once, on any thread. An empty message stands for a failure.
  std::int64_t next_send(int peer);
  void send(int peer, std::int64_t number, Message message, std::shared_ptr<void> kept = nullptr);
  /// `arrived` is called once: with the message, or with an empty one as soon as the round has failed.
  void receive(int peer, std::function<void(Message)> arrived);

  /// Counts so many bytes as in flight until the result is dropped.
  std::shared_ptr<void> hold(std::size_t bytes);
  /// Whether fewer are in flight, or the round has failed. It waits up to `timeout` for that.
  bool has_fewer_bytes_than(std::size_t limit, Clock::duration timeout = {});

  Round(std::shared_ptr<Ranks> ranks, std::string description);

 private:
  struct Peer {
    Index sent = 0;
    Index received = 0;
    Note first;
    std::optional<Note> last;
  };

  std::int64_t number_of(Index message) const;
  void post(int peer, std::int64_t number, Message message, std::shared_ptr<void> kept = nullptr);
  void await(int peer, std::int64_t number, std::function<void(Message)> arrived);
  std::exception_ptr exchange_first_notes(const Note& own);
  std::exception_ptr exchange_last_notes(const std::exception_ptr& own);
  void wait_until(const std::function<bool()>& is_done);
  /// Fails the round if the peer's last note shows that it must.
  void check(int peer);

  const std::shared_ptr<Ranks> ranks_;
  const std::string description_;
  const std::int64_t index_;
  std::vector<Index> offer_;
  bool has_begun_ = false;
  std::optional<std::exception_ptr> outcome_;
  Index named_ = 0;
  std::uint64_t digest_ = 0;
  std::set<std::int64_t> written_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Graph> graph_;
  std::vector<Peer> peers_;
  std::map<std::pair<int, std::int64_t>, std::function<void(Message)>> awaited_;
  Index requests_ = 0;
  std::size_t bytes_ = 0;
  /// Below so many, a thread wants to wake.
  std::size_t awaited_bytes_ = 0;
  bool has_failed_ = false;
};

/// Runs `body` as a round of its own, and throws on every rank what it throws on one.
void collectively(const std::shared_ptr<Ranks>& ranks, std::string description,
                  const std::function<void(Round&)>& body);

}  // namespace eigentile::runtime
