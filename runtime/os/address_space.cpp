#include "runtime/os/address_space.hpp"

#include <sys/mman.h>

namespace eigentile::runtime {

void* map_addresses(std::size_t bytes) noexcept {
  void* start =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start != MAP_FAILED ? start : nullptr;
}

bool has_address_space(std::size_t bytes) noexcept {
  void* probe = map_addresses(bytes + headroom_bytes);
  if (probe != nullptr) munmap(probe, bytes + headroom_bytes);
  return probe != nullptr;
}

}  // namespace eigentile::runtime
