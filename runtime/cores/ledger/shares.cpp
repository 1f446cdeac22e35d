#include "runtime/cores/ledger/shares.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace eigentile::runtime::ledger {
namespace {

/// A matching of CPUs to claims, within their masks.
class Assignment {
 public:
  explicit Assignment(std::span<const Claim> claims) : claims_(claims), held_(claims.size()) {}

  const CpuSet& held_by(std::size_t claim) const { return held_[claim]; }
  const CpuSet& taken() const { return taken_; }

  void give(std::size_t claim, const CpuSet& free_cpus) {
    held_[claim] |= free_cpus;
    taken_ |= free_cpus;
  }

  /// Finds one more CPU for the claim, if need be by moving others within their masks. Nobody loses one.
  bool grow(std::size_t claim) {
    std::vector<bool> visited(claims_.size());
    return augment(claim, visited);
  }

 private:
  static CpuSet first_of(const CpuSet& cpus) {
    int cpu = 0;
    while (!cpus[cpu]) ++cpu;
    return CpuSet().set(cpu);
  }

  bool augment(std::size_t claim, std::vector<bool>& visited) {
    visited[claim] = true;
    const CpuSet& mask = claims_[claim].mask;
    if (const CpuSet free = mask & ~taken_; free.any()) {
      give(claim, first_of(free));
      return true;
    }
    for (std::size_t other = 0; other < claims_.size(); ++other) {
      if (visited[other] || (held_[other] & mask).none() || !augment(other, visited)) continue;
      const CpuSet cpu = first_of(held_[other] & mask);
      held_[other] ^= cpu;
      held_[claim] |= cpu;
      return true;
    }
    return false;
  }

  std::span<const Claim> claims_;
  std::vector<CpuSet> held_;
  CpuSet taken_;
};

/// Hands out CPUs one at a time, always to a claim that has the fewest, until none can take more.
void fill_evenly(Assignment& assignment, std::span<const std::size_t> claims, const auto& wants_more) {
  std::vector<std::size_t> hungry(claims.begin(), claims.end());
  for (int level = 0; !hungry.empty(); ++level) {
    std::vector<std::size_t> still_hungry;
    for (const std::size_t claim : hungry) {
      const bool waits = size_of(assignment.held_by(claim)) > level;
      if (waits || (wants_more(claim) && assignment.grow(claim))) still_hungry.push_back(claim);
    }
    hungry = std::move(still_hungry);
  }
}

bool may_add_thread(std::span<const Claim> claims, const Assignment& assignment, std::size_t index) {
  const Claim& claim = claims[index];
  const int threads = size_of(assignment.held_by(index));
  if (threads == 0) return true;
  if (threads >= claim.cap) return false;
  if (claim.foreign_load > 0 && size_of(claim.mask & ~assignment.taken()) <= claim.foreign_load) return false;
  if (claim.quota_group == 0) return true;
  int in_group = 0;
  for (std::size_t other = 0; other < claims.size(); ++other) {
    if (claims[other].quota_group == claim.quota_group) in_group += size_of(assignment.held_by(other));
  }
  return in_group < claim.quota;
}

/// `count` of the candidates, or all if there are fewer, from the smallest domain that has so many.
CpuSet pick_compact(const Topology& topology, const CpuSet& candidates, int count) {
  const auto domain = std::ranges::find_if(
      topology.domains, [&](const CpuSet& cpus) { return size_of(cpus & candidates) >= count; });
  if (domain == topology.domains.end()) return candidates;
  CpuSet picked;
  for (auto cpu = topology.order.begin(); count > 0; ++cpu) {
    if (!candidates[*cpu] || !(*domain)[*cpu]) continue;
    picked.set(*cpu);
    --count;
  }
  return picked;
}

/// Gives each claim as many CPUs as it has in `sizes`, but close together and near its GPU.
Assignment lay_out(const Topology& topology, std::span<const Claim> claims, std::vector<std::size_t> order,
                   const Assignment& sizes) {
  // Those with the least choice go first, and large shares before the small ones that fill the gaps.
  std::ranges::stable_sort(order, {}, [&](std::size_t claim) {
    return std::tuple(size_of(claims[claim].mask), claims[claim].near_gpu.none(),
                      -size_of(sizes.held_by(claim)));
  });
  Assignment layout(claims);
  const auto missing = [&](std::size_t claim) {
    return size_of(sizes.held_by(claim)) - size_of(layout.held_by(claim));
  };
  const auto take_from = [&](std::size_t claim, const CpuSet& cpus) {
    layout.give(claim, pick_compact(topology, cpus & claims[claim].mask & ~layout.taken(), missing(claim)));
  };
  for (const std::size_t claim : order) take_from(claim, claims[claim].near_gpu);
  for (const std::size_t claim : order) {
    take_from(claim, claims[claim].mask);
    // `sizes` is proof that the rest can be found.
    for (int rest = missing(claim); rest > 0; --rest) layout.grow(claim);
  }
  return layout;
}

}  // namespace

std::vector<Share> compute_shares(const Topology& topology, std::span<const Claim> claims) {
  std::vector<std::size_t> valid;
  for (std::size_t claim = 0; claim < claims.size(); ++claim) {
    if (claims[claim].cap > 0 && claims[claim].mask.any()) valid.push_back(claim);
  }

  Assignment sizes(claims);
  fill_evenly(sizes, valid, [&](std::size_t claim) { return may_add_thread(claims, sizes, claim); });
  std::vector<Share> shares(claims.size());
  CpuSet crowded;
  for (const std::size_t claim : valid) {
    shares[claim].threads = std::max(1, size_of(sizes.held_by(claim)));
    if (sizes.held_by(claim).none()) crowded |= claims[claim].mask;
  }

  // Spare CPUs are dealt out too. Otherwise capped processes with separate ledgers would all pin their
  // threads to the machine's first CPUs.
  fill_evenly(sizes, valid, [](std::size_t) { return true; });
  const Assignment layout = lay_out(topology, claims, valid, sizes);
  for (const std::size_t claim : valid) {
    const CpuSet& own = layout.held_by(claim);
    const bool floats = own.none() || (own & crowded).any() || claims[claim].foreign_load > 0;
    shares[claim].cpus = floats ? claims[claim].mask : own;
  }
  return shares;
}

std::size_t least_taken(std::span<const std::string> candidates, std::span<const std::string> taken,
                        std::optional<std::size_t> current, std::uint64_t salt) {
  const auto users = [&](std::size_t index) { return std::ranges::count(taken, candidates[index]); };
  std::vector<std::size_t> best(candidates.size());
  std::iota(best.begin(), best.end(), 0);
  const auto fewest = users(std::ranges::min(best, {}, users));
  if (current && users(*current) == fewest) return *current;
  std::erase_if(best, [&](std::size_t index) { return users(index) > fewest; });
  return best[salt % best.size()];
}

}  // namespace eigentile::runtime::ledger
