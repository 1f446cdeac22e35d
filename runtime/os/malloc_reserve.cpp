// The linker sends the allocations of the static C libraries here (--wrap).
#include "runtime/os/malloc_reserve.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <eigentile/error.hpp>

#include "runtime/os/address_space.hpp"

namespace eigentile::runtime {
namespace {

/// More than the 1 MiB by which malloc extends a heap that cannot grow in place.
constexpr std::size_t piece_bytes = std::size_t{2} << 20;
/// Several, as another thread may take what has just been given up.
std::array<std::atomic<void*>, 8> pieces{};

bool give_up_a_piece() {
  for (std::atomic<void*>& piece : pieces) {
    if (void* start = piece.exchange(nullptr)) return munmap(start, piece_bytes) == 0;
  }
  return false;
}

void* drawing_on_reserve(std::size_t bytes, const auto& allocate) {
  void* memory = allocate();
  while (memory == nullptr && bytes > 0 && give_up_a_piece()) memory = allocate();
  return memory;
}

}  // namespace

void require_malloc_reserve() {
  for (std::atomic<void*>& piece : pieces) {
    if (piece.load(std::memory_order_relaxed) != nullptr) continue;
    void* start = map_addresses(piece_bytes);
    if (start == nullptr) throw OutOfMemory("the process has run out of address space");
    if (void* other_threads = piece.exchange(start)) munmap(other_threads, piece_bytes);
  }
}

}  // namespace eigentile::runtime

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses the names
extern "C" void* __real_malloc(std::size_t bytes);
extern "C" void* __real_calloc(std::size_t count, std::size_t size);
extern "C" void* __real_realloc(void* memory, std::size_t bytes);

using eigentile::runtime::drawing_on_reserve;

extern "C" void* __wrap_malloc(std::size_t bytes) {
  return drawing_on_reserve(bytes, [&] { return __real_malloc(bytes); });
}
extern "C" void* __wrap_calloc(std::size_t count, std::size_t size) {
  return drawing_on_reserve(count * size, [&] { return __real_calloc(count, size); });
}
extern "C" void* __wrap_realloc(void* memory, std::size_t bytes) {
  return drawing_on_reserve(bytes, [&] { return __real_realloc(memory, bytes); });
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
