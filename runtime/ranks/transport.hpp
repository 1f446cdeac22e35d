// How bytes get from one rank to another. libeigentile_mpi has the implementation, so this library needs no
// MPI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <new>

namespace eigentile::runtime {

/// Bytes from malloc, so that they can change hands with no copy.
struct Message {
  struct Free {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  static Message of_size(std::size_t size) {
    Message made{Bytes(static_cast<std::byte*>(std::malloc(size))), size};
    if (!made.bytes) throw std::bad_alloc();
    return made;
  }

  using Bytes = std::unique_ptr<std::byte, Free>;
  Bytes bytes;
  std::size_t size = 0;
};

/// Any thread may call it. The callbacks may run on any thread, and must neither wait nor throw.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// A message has at least one byte, and meets the `receive` with its number. A large one waits for that, so
  /// that no rank is sent more than it has made room for.
  virtual void send(int peer, std::int64_t number, Message message, std::function<void()> sent) = 0;
  virtual void receive(int peer, std::int64_t number, std::function<void(Message)> received) = 0;

  /// Throws InvalidArgument if it can no longer be used.
  virtual void require_open() const = 0;
  /// With no request pending: returns once the program may call MPI itself.
  virtual void settle() = 0;
};

}  // namespace eigentile::runtime
