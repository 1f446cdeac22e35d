// The processes that share distributed matrices: what lasts from one collective call to the next.
#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "runtime/ranks/transport.hpp"

namespace eigentile::runtime {

class Directory;
class Round;

class Ranks {
 public:
  explicit Ranks(std::unique_ptr<Transport> transport) : transport(std::move(transport)) {}

  int rank() const { return transport->rank(); }
  int size() const { return transport->size(); }

  const std::unique_ptr<Transport> transport;
  std::atomic<std::size_t> bytes_sent = 0;

  // For the one thread that makes collective calls.
  std::int64_t rounds = 0;
  /// That of an Operation, which the next collective call ends.
  std::weak_ptr<Round> open_round;
  /// The matrices that the program can name, by a number that is the same on every rank.
  std::map<std::int64_t, std::weak_ptr<Directory>> matrices;
};

}  // namespace eigentile::runtime
