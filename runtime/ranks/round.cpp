#include "runtime/ranks/round.hpp"

#include "runtime/cores/inside_task.hpp"
#include "runtime/cores/scheduler.hpp"
#include "runtime/graph/failure.hpp"

namespace eigentile::runtime {
namespace {

// A round's messages to one peer, in the order of their numbers.
constexpr Index first_note = 0;
constexpr Index last_note = 1;
constexpr Index first_tile = 2;

// The numbers of a last note. Those of the matrices that the rank has written follow.
constexpr std::size_t sent_to_peer = 0;
constexpr std::size_t received_from_peer = 1;
constexpr std::size_t first_written = 2;

/// Too short for any element.
Message message_of_failure() {
  Message message = Message::of_size(1);
  *message.bytes = {};
  return message;
}

/// That of the lowest rank that has failed of itself.
std::exception_ptr first_own_failure(const std::vector<Note>& notes) {
  const auto failed = std::ranges::find_if(notes, &Note::has_own_failure);
  return failed == notes.end() ? nullptr : failed->failure_on(static_cast<int>(failed - notes.begin()));
}

}  // namespace

std::shared_ptr<Round> Round::create(const std::shared_ptr<Ranks>& ranks, std::string description) {
  if (is_inside_a_task()) throw InvalidArgument("a task cannot make a collective call");
  ranks->transport->require_open();
  if (const auto open = ranks->open_round.lock()) open->finish();
  const auto round = std::make_shared<Round>(ranks, std::move(description));
  ranks->open_round = round;
  return round;
}

Round::Round(std::shared_ptr<Ranks> ranks, std::string description)
    : ranks_(std::move(ranks)),
      description_(std::move(description)),
      index_(++ranks_->rounds),
      peers_(ranks_->size()) {}

/// Ranks are at most a round apart, so its index may wrap.
std::int64_t Round::number_of(Index message) const { return message * 4 + index_ % 4; }

void Round::post(int peer, std::int64_t number, Message message, std::shared_ptr<void> kept) {
  ranks_->bytes_sent += message.size;
  ranks_->transport->send(peer, number, std::move(message),
                          [self = shared_from_this(), kept = std::move(kept)]() mutable {
                            kept.reset();
                            const std::lock_guard lock(self->mutex_);
                            if (--self->requests_ == 0) self->changed_.notify_all();
                          });
}

void Round::await(int peer, std::int64_t number, std::function<void(Message)> arrived) {
  ranks_->transport->receive(peer, number,
                             [self = shared_from_this(), arrived = std::move(arrived)](Message message) {
                               arrived(std::move(message));
                               const std::lock_guard lock(self->mutex_);
                               if (--self->requests_ == 0) self->changed_.notify_all();
                             });
}

void Round::wait_until(const std::function<bool()>& is_done) {
  const TokenLoan loan;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, is_done);
}

std::exception_ptr Round::exchange_first_notes(const Note& own) {
  has_begun_ = true;
  requests_ = 2 * (std::ssize(peers_) - 1);
  for (int peer = 0; peer < ranks_->size(); ++peer) {
    if (peer == ranks_->rank()) {
      peers_[peer].first = own;
      continue;
    }
    await(peer, number_of(first_note),
          [this, peer](Message message) { peers_[peer].first = Note::decode(message); });
    post(peer, number_of(first_note), own.encode());
  }
  wait_until([&] { return requests_ == 0; });

  std::vector<Note> notes;
  notes.reserve(peers_.size());
  for (const Peer& peer : peers_) notes.push_back(peer.first);
  const auto other =
      std::ranges::find_if(notes, [&](const Note& note) { return note.subject != notes[0].subject; });
  if (other == notes.end()) return first_own_failure(notes);
  return std::make_exception_ptr(InvalidArgument("the ranks disagree: rank 0 calls " + notes[0].subject +
                                                 ", but rank " + std::to_string(other - notes.begin()) +
                                                 " calls " + other->subject));
}

void Round::begin() {
  if (const std::exception_ptr failure = exchange_first_notes({.subject = description_, .numbers = offer_})) {
    ranks_->transport->settle();
    outcome_ = failure;
    std::rethrow_exception(failure);
  }
  requests_ = std::ssize(peers_) - 1;
  for (int peer = 0; peer < ranks_->size(); ++peer) {
    if (peer == ranks_->rank()) continue;
    await(peer, number_of(last_note), [this, peer](Message message) {
      std::unique_lock lock(mutex_);
      peers_[peer].last = Note::decode(message);
      changed_.notify_all();
      lock.unlock();
      check(peer);
    });
  }
}

void Round::attach(std::shared_ptr<Graph> graph) {
  std::unique_lock lock(mutex_);
  graph_ = std::move(graph);
  const bool is_too_late = has_failed_;
  lock.unlock();
  if (is_too_late) graph_->fail(std::make_exception_ptr(PeerFailed()));
}

void Round::name(const Block& matrix) {
  std::erase_if(ranks_->matrices, [](const auto& entry) { return entry.second.expired(); });
  constexpr Index most_results = 16;
  Directory& directory = *matrix.storage->directory;
  directory.number = index_ * most_results + named_++;
  ranks_->matrices[directory.number] = matrix.storage->directory;
}

void Round::witness(const detail::TaskBody& body) {
  constexpr std::uint64_t prime = 0x100000001B3;
  for (const auto& [block, mode] : body.accesses) {
    const Directory* directory = directory_of(block);
    if (directory == nullptr) continue;
    for (const Index number :
         {directory->number, block.row, block.col, block.rows, block.cols, static_cast<Index>(mode)})
      digest_ = (digest_ ^ static_cast<std::uint64_t>(number)) * prime + 1;
    if (mode != Mode::in && directory->number != 0) written_.insert(directory->number);
  }
}

void Round::check(int peer) {
  std::unique_lock lock(mutex_);
  const auto& [sent, received, first, last] = peers_[peer];
  const bool is_hopeless = last && (last->failure != 0 || last->numbers[sent_to_peer] < received ||
                                    last->numbers[received_from_peer] < sent);
  if (!has_failed_ && !is_hopeless) return;
  has_failed_ = true;
  changed_.notify_all();
  const auto abandoned = std::exchange(awaited_, {});
  const std::shared_ptr<Graph> graph = graph_;
  lock.unlock();
  if (graph) graph->fail(std::make_exception_ptr(PeerFailed()));
  for (const auto& [key, arrived] : abandoned) arrived({});
}

std::int64_t Round::next_send(int peer) {
  std::unique_lock lock(mutex_);
  ++requests_;
  const std::int64_t number = number_of(first_tile + peers_[peer].sent++);
  lock.unlock();
  check(peer);
  return number;
}

void Round::send(int peer, std::int64_t number, Message message, std::shared_ptr<void> kept) {
  post(peer, number, message.size == 0 ? message_of_failure() : std::move(message), std::move(kept));
}

void Round::receive(int peer, std::function<void(Message)> arrived) {
  std::unique_lock lock(mutex_);
  const std::pair key(peer, number_of(first_tile + peers_[peer].received));
  awaited_[key] = std::move(arrived);
  ++peers_[peer].received;
  ++requests_;
  lock.unlock();
  await(peer, key.second, [this, key](Message message) {
    std::unique_lock taking(mutex_);
    const auto entry = awaited_.extract(key);
    taking.unlock();
    if (entry) entry.mapped()(std::move(message));
  });
  check(peer);
}

std::shared_ptr<void> Round::hold(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  bytes_ += bytes;
  lock.unlock();
  return {nullptr, [self = shared_from_this(), bytes](void*) {
            const std::lock_guard dropping(self->mutex_);
            self->bytes_ -= bytes;
            if (self->bytes_ < self->awaited_bytes_) self->changed_.notify_all();
          }};
}

bool Round::has_fewer_bytes_than(std::size_t limit, Clock::duration timeout) {
  std::unique_lock lock(mutex_);
  const auto has_room = [&] { return bytes_ < limit || has_failed_; };
  if (timeout == Clock::duration{}) return has_room();
  awaited_bytes_ = limit;
  const bool found = changed_.wait_for(lock, timeout, has_room);
  awaited_bytes_ = 0;
  return found;
}

std::exception_ptr Round::exchange_last_notes(const std::exception_ptr& own) {
  const int self = ranks_->rank();
  Note note = Note::of(own);
  note.subject = std::to_string(digest_);
  note.numbers.resize(first_written);
  note.numbers.insert(note.numbers.end(), written_.begin(), written_.end());
  for (int peer = 0; peer < ranks_->size(); ++peer) {
    std::unique_lock lock(mutex_);
    if (peer == self) {
      peers_[peer].last = note;
      continue;
    }
    note.numbers[sent_to_peer] = peers_[peer].sent;
    note.numbers[received_from_peer] = peers_[peer].received;
    ++requests_;
    lock.unlock();
    post(peer, number_of(last_note), note.encode());
  }
  wait_until(
      [&] { return std::ranges::all_of(peers_, [](const Peer& peer) { return peer.last.has_value(); }); });

  std::vector<Note> notes;
  for (int peer = 0; peer < ranks_->size(); ++peer) {
    const Note& last = notes.emplace_back(*peers_[peer].last);
    if (peer == self) continue;
    while (peers_[peer].sent < last.numbers[received_from_peer]) send(peer, next_send(peer), {});
    while (peers_[peer].received < last.numbers[sent_to_peer]) receive(peer, [](Message) {});
  }
  wait_until([&] { return requests_ == 0; });

  std::exception_ptr failure = first_own_failure(notes);
  if (!failure && std::ranges::any_of(notes, [&](const Note& each) {
        return each.failure != 0 || each.subject != note.subject;
      }))
    failure =
        std::make_exception_ptr(InvalidArgument(description_ + ": the ranks have submitted different tasks"));
  for (std::size_t peer = 0; failure && peer < notes.size(); ++peer) {
    for (const Index number : std::span(notes[peer].numbers).subspan(first_written)) {
      if (const auto directory = ranks_->matrices[number].lock()) directory->failure = failure;
    }
  }
  return failure;
}

std::exception_ptr Round::finish(const std::exception_ptr& own) noexcept {
  if (outcome_) return *outcome_;
  std::exception_ptr failure = own;
  if (graph_) {
    if (own) graph_->fail(own);
    graph_->close();
    try {
      graph_->wait();
    } catch (...) {
      // What a builder has thrown comes first: that has cancelled its graph.
      if (!own) failure = current_failure();
    }
    if (on_idle) std::exchange(on_idle, nullptr)();
  }
  if (has_begun_) {
    outcome_ = exchange_last_notes(failure);
  } else {
    Note note = Note::of(failure);
    note.subject = description_;
    outcome_ = exchange_first_notes(note);
  }
  // No callback is left that could read it.
  graph_.reset();
  ranks_->transport->settle();
  return *outcome_;
}

void collectively(const std::shared_ptr<Ranks>& ranks, std::string description,
                  const std::function<void(Round&)>& body) {
  const std::shared_ptr<Round> round = Round::create(ranks, std::move(description));
  std::exception_ptr own;
  try {
    body(*round);
  } catch (...) {
    own = current_failure();
  }
  if (const std::exception_ptr failure = round->finish(own)) std::rethrow_exception(failure);
}

}  // namespace eigentile::runtime
