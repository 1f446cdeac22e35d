// How much memory the host can really give. With overcommit, or under a cgroup's limit, an allocation of more
// succeeds, and the process is killed later as it writes there.
#pragma once

#include <cstddef>
#include <filesystem>

namespace eigentile::runtime {

/// In bytes: the machine's memory or the cgroup's limit, whichever is less, plus swap. Infinite if unknown.
/// `root` stands for "/".
double host_memory_capacity(const std::filesystem::path& root);

/// Throws OutOfMemory if the host cannot hold `bytes` beside the library's other matrices.
void require_host_memory(std::size_t bytes);

}  // namespace eigentile::runtime
