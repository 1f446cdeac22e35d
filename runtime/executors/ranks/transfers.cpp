#include "runtime/executors/ranks/transfers.hpp"

#include <cstring>

#include "runtime/executors/gate.hpp"
#include "runtime/memory/sparse_memory.hpp"

namespace eigentile::runtime {
namespace {

/// A block's columns, as bytes.
struct Columns {
  Columns(const Block& block, const Address& address)
      : first(static_cast<std::byte*>(address.data)),
        count(static_cast<std::size_t>(block.cols)),
        length(static_cast<std::size_t>(block.rows) * block.storage->layout().element_size),
        pitch(static_cast<std::size_t>(address.ld) * block.storage->layout().element_size) {}

  std::byte* operator[](std::size_t j) const { return first + j * pitch; }

  std::byte* first;
  std::size_t count;
  std::size_t length;
  std::size_t pitch;
};

std::size_t bytes_of(const Block& block) {
  return static_cast<std::size_t>(block.rows * block.cols) * block.storage->layout().element_size;
}

void release(const Block& block, const Address& address) {
  const Columns columns(block, address);
  if (block.rows == block.storage->layout().rows) return release_pages(columns[0], columns[columns.count]);
  for (std::size_t j = 0; j < columns.count; ++j) release_pages(columns[j], columns[j] + columns.length);
}

class Transfer : public detail::TaskBody {
 public:
  Transfer(Round& round, const Block& block, Mode mode, std::size_t bytes)
      : TaskBody(1), held_(round.hold(bytes)) {
    accesses.push_back({block, mode});
  }

  const std::type_info& codelet() const final { return typeid(*this); }
  Cost cost() const final { return {.bytes = 2 * static_cast<double>(bytes_of(block()))}; }
  bool runs_on_gpu() const final { return false; }
  void run(const CpuContext&, std::span<const Address> addresses) const final { run_at(addresses[0]); }
  void run(const CudaContext&, std::span<const Address>) const final {}

 protected:
  virtual void run_at(const Address& address) const = 0;
  const Block& block() const { return accesses[0].block; }
  const std::shared_ptr<void>& held() const { return held_; }

 private:
  std::shared_ptr<void> held_;
};

class Send final : public Transfer {
 public:
  Send(Round& round, const Block& block, int peer)
      : Transfer(round, block, Mode::in, bytes_of(block)),
        round_(round.shared_from_this()),
        peer_(peer),
        number_(round.next_send(peer)) {}
  Send(const Send&) = delete;
  Send& operator=(const Send&) = delete;
  /// The peer waits for a message even if the task is skipped.
  ~Send() override { round_->send(peer_, number_, std::move(packed_), held()); }

 private:
  void run_at(const Address& address) const override {
    const Columns columns(block(), address);
    packed_ = Message::of_size(bytes_of(block()));
    for (std::size_t j = 0; j < columns.count; ++j)
      std::memcpy(packed_.bytes.get() + j * columns.length, columns[j], columns.length);
  }

  const std::shared_ptr<Round> round_;
  const int peer_;
  const std::int64_t number_;
  mutable Message packed_;
};

class Receive final : public Transfer {
 public:
  Receive(Round& round, const Block& block, std::shared_ptr<const Message> message)
      : Transfer(round, block, Mode::out, bytes_of(block)), message_(std::move(message)) {}

 private:
  void run_at(const Address& address) const override {
    if (message_->size != bytes_of(block())) throw PeerFailed();
    const Columns columns(block(), address);
    for (std::size_t j = 0; j < columns.count; ++j)
      std::memcpy(columns[j], message_->bytes.get() + j * columns.length, columns.length);
  }

  const std::shared_ptr<const Message> message_;
};

class Release final : public Transfer {
 public:
  Release(Round& round, const Block& block, std::size_t bytes) : Transfer(round, block, Mode::out, bytes) {}

 private:
  void run_at(const Address& address) const override { release(block(), address); }
};

}  // namespace

void submit_send(Graph& graph, Round& round, const Block& block, int peer) {
  graph.submit_transfer(std::make_unique<Send>(round, block, peer), nullptr);
}

void submit_receive(Graph& graph, Round& round, const Block& block, int peer) {
  const auto gate = std::make_shared<Gate>();
  const auto slot = std::make_shared<Message>();
  round.receive(peer, [gate, slot](Message message) {
    *slot = std::move(message);
    gate->open();
  });
  graph.submit_transfer(std::make_unique<Receive>(round, block, slot), gate);
}

void submit_release(Graph& graph, Round& round, const Block& block, std::size_t bytes) {
  graph.submit_transfer(std::make_unique<Release>(round, block, bytes), nullptr);
}

void release_now(const Block& block) {
  Traffic none;
  release(block, block.storage->acquire_on_host(Area::of(block), Mode::out, none));
}

}  // namespace eigentile::runtime
