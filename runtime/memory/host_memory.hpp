// How much memory the host can really give. With overcommit, or under a cgroup's limit, an allocation of more
// succeeds, and the process is killed later as it writes there.
#pragma once

#include <cstddef>
#include <eigentile/scalar.hpp>
#include <filesystem>

namespace eigentile::runtime {

/// In bytes: the machine's memory or the cgroup's limit, whichever is less, plus swap. Infinite if unknown.
/// `root` stands for "/".
double host_memory_capacity(const std::filesystem::path& root);

/// The distance between a workspace's columns. A multiple of 2 KiB would put a whole row into two sets of a
/// CPU's cache.
constexpr Index padded_rows(Index rows, std::size_t element_size) {
  const auto size = static_cast<Index>(element_size);
  return rows + (rows > 0 && rows * size % 2048 == 0 ? 64 / size : 0);
}

/// Throws OutOfMemory if the host cannot hold `bytes` beside the library's other matrices.
void require_host_memory(std::size_t bytes);

}  // namespace eigentile::runtime
