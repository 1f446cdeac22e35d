#include "runtime/memory/sparse_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <eigentile/error.hpp>

namespace eigentile::runtime {

std::size_t page_bytes() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

detail::Buffer reserve_sparse(std::size_t bytes) {
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    throw OutOfMemory("cannot reserve " + std::to_string(bytes) + " bytes of address space");
  // A huge page would bring in other ranks' columns with ours.
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return {memory, [bytes](void* reserved) { munmap(reserved, bytes); }};
}

void release_pages(void* begin, void* end) {
  auto room = static_cast<std::size_t>(static_cast<std::byte*>(end) - static_cast<std::byte*>(begin));
  if (std::align(page_bytes(), page_bytes(), begin, room) != nullptr)
    madvise(begin, room - room % page_bytes(), MADV_DONTNEED);
}

}  // namespace eigentile::runtime
