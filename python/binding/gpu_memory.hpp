// GPU memory from a framework's allocator. All functions need the GIL, unless they say otherwise.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "module.hpp"

namespace eigentile::python {

/// Names one of the blocks that a call asks for on its own thread.
struct Request {
  int gpu = 0;
  std::size_t bytes = 0;
  /// How many of that size came before it.
  std::size_t turn = 0;

  bool operator==(const Request&) const = default;
};

/// While it lives, notes what this thread asks of a framework's allocator, and answers some of it with arrays
/// that were made before the call. Those need neither the GIL nor a wait, since the call is ordered after the
/// stream that they were made on.
class Offers {
 public:
  /// If not `enabled`, it only hides those of an outer call, as from a signal handler.
  explicit Offers(bool enabled);
  Offers(const Offers&) = delete;
  Offers& operator=(const Offers&) = delete;
  ~Offers();

  void add(const Request& request, nb::object array, void* address);
  /// The last request that was answered with `address`.
  std::optional<Request> request_of(const void* address) const;

  /// For the allocator, without the GIL: an offered block, or else that of `allocate`.
  void* answer(int gpu, std::size_t bytes, const auto& allocate);

 private:
  struct Offer {
    Request request;
    nb::object array;
    void* address;
  };

  Offers* outer_;
  std::vector<Offer> offers_;
  std::vector<std::pair<Request, void*>> answers_;
};

/// The framework's object for the block that holds `address`, or None if the memory is the library's own.
nb::object owner_of(const void* address);

/// Blocks are freed on threads that must not wait for the GIL, so their owners are let go of here.
void return_freed_gpu_memory();

/// The same, with the few small blocks of workspace that are kept for the next call.
void release_spare_gpu_memory();

}  // namespace eigentile::python
