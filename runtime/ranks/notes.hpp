// What the ranks tell each other at both ends of a round.
#pragma once

#include <eigentile/error.hpp>
#include <eigentile/scalar.hpp>
#include <exception>
#include <string>
#include <vector>

#include "runtime/ranks/transport.hpp"

namespace eigentile::runtime {

/// Fails a rank's tasks when the cause lies with another. No caller sees it.
class PeerFailed : public Error {
 public:
  PeerFailed() : Error("another rank has failed") {}
};

struct Note {
  /// Zero, or the class of a failure.
  Index failure = 0;
  /// The member at fault, or -1.
  Index member = -1;
  std::string what{};
  /// What must be the same on all ranks.
  std::string subject{};
  std::vector<Index> numbers{};

  static Note of(const std::exception_ptr& failure);
  bool has_own_failure() const;
  /// An exception of a class that is not the library's becomes Error.
  std::exception_ptr failure_on(int rank) const;

  Message encode() const;
  static Note decode(const Message& message);
};

}  // namespace eigentile::runtime
