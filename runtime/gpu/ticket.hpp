#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace eigentile::runtime {

/// Tasks run on two streams of a GPU: the critical path, at high priority, and the rest.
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

}  // namespace eigentile::runtime
