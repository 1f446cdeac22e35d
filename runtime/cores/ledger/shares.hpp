// The division of the machine. These are pure functions, so processes that read the same records agree.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/cores/ledger/topology.hpp"
#include "runtime/os/cpu_set.hpp"

namespace eigentile::runtime::ledger {

/// What a process with work asks for.
struct Claim {
  /// The most threads that it wants.
  std::int32_t cap = 0;
  /// How many CPUs of its mask it leaves to programs outside the ledger.
  std::int32_t foreign_load = 0;
  /// The claims of one group, unless that is 0, run at most `quota` threads together.
  std::uint64_t quota_group = 0;
  std::int64_t quota = 0;
  CpuSet mask{};
  CpuSet near_gpu{};

  bool operator==(const Claim&) const = default;
};

struct Share {
  std::int64_t threads = 0;
  /// Where they run. There may be more CPUs than threads.
  CpuSet cpus{};

  bool operator==(const Share&) const = default;
};

/// A share for each claim. Threads are max-min fair, and earlier claims win ties. Every claim with a cap and
/// a mask gets at least one. The CPUs of two shares are disjoint, except that a claim keeps its whole mask
/// where there are more claims than CPUs, or foreign load: only the kernel can spread those evenly.
std::vector<Share> compute_shares(const Topology& topology, std::span<const Claim> claims);

/// The index of a candidate that occurs least often in `taken`: `current` if it is one, else any, by `salt`.
std::size_t least_taken(std::span<const std::string> candidates, std::span<const std::string> taken,
                        std::optional<std::size_t> current, std::uint64_t salt);

}  // namespace eigentile::runtime::ledger
