// Room in the address space, which `ulimit -v`, `ulimit -d` and strict overcommit all limit.
#pragma once

#include <cstddef>

namespace eigentile::runtime {

/// What the library's large allocations leave free, for code that cannot survive a refusal: a stack that
/// grows, the dynamic loader, hwloc.
inline constexpr std::size_t headroom_bytes = std::size_t{16} << 20;

/// Addresses that are counted against those limits, but take no memory until they are written. Null if the
/// kernel refuses. munmap gives them back.
void* map_addresses(std::size_t bytes) noexcept;

/// Whether `bytes` more could be mapped now, and the headroom would be left.
bool has_address_space(std::size_t bytes = 0) noexcept;

}  // namespace eigentile::runtime
