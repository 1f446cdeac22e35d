#include "runtime/cores/ledger/claim_audit.hpp"

#include <algorithm>

namespace eigentile::runtime::ledger {
namespace {

constexpr double window_seconds = 0.25;
constexpr int windows_to_lapse = 3;
/// In cores. Less does not back a claim, unless there are more claims than CPUs.
constexpr double least_load = 0.05;
/// The kernel counts in ticks of 10 ms, and our own load is known only to a few percent.
constexpr double noise_cores = 0.2;
constexpr double own_load_margin = 1.03;

double cores_used(std::uint64_t nanoseconds_before, std::uint64_t nanoseconds_after, double seconds) {
  return 1e-9 * static_cast<double>(nanoseconds_after - std::min(nanoseconds_before, nanoseconds_after)) /
         seconds;
}

}  // namespace

void ClaimAudit::judge_window(const Records& records, const std::string& own_name, double seconds,
                              double busy) {
  const auto reported_by = [&](const std::string& name) {
    const Record& record = records.at(name);
    return std::min<double>(cores_used(claimants_.at(name).cpu_nanoseconds, record.cpu_nanoseconds, seconds),
                            size_of(record.claim.mask));
  };
  double reported = 0;
  for (const auto& [name, claimant] : claimants_) reported += reported_by(name);

  const Record& own = records.at(own_name);
  const double own_load = cores_used(own_nanoseconds_at_start_, own.cpu_nanoseconds, seconds);
  // Some sandboxes count nothing in /proc/stat. The reports are then all that there is.
  const bool kernel_counts = busy > own_load / 2;
  const double seen =
      kernel_counts ? std::max(0.0, busy - own_load_margin * own_load - noise_cores) : reported;
  const double credit = seen < reported ? seen / reported : 1;
  const double crowding = std::max(1.0, static_cast<double>(claimants_.size() + 1) / size_of(own.claim.mask));
  for (auto& [name, claimant] : claimants_) {
    const bool is_idle = credit * reported_by(name) < least_load / crowding;
    claimant.idle_windows = is_idle ? std::min(claimant.idle_windows + 1, windows_to_lapse) : 0;
  }
}

void ClaimAudit::observe(const Records& records, const std::string& own_name, Clock::time_point now,
                         const std::function<double()>& read_busy_seconds) {
  const Record& own = records.at(own_name);
  const auto is_claimant = [&](const auto& entry) {
    const auto record = records.find(entry.first);
    return entry.first != own_name && record != records.end() && claims_cores(record->second, own.heartbeat);
  };
  std::erase_if(claimants_, std::not_fn(is_claimant));
  const double seconds = to_seconds(now - window_start_);
  if (seconds < window_seconds || std::ranges::none_of(records, is_claimant)) return;

  const double busy = read_busy_seconds();
  judge_window(records, own_name, seconds, (busy - busy_at_start_) / seconds);
  for (const auto& entry : records) {
    if (is_claimant(entry)) claimants_[entry.first].cpu_nanoseconds = entry.second.cpu_nanoseconds;
  }
  window_start_ = now;
  busy_at_start_ = busy;
  own_nanoseconds_at_start_ = own.cpu_nanoseconds;
}

bool ClaimAudit::is_unbacked(const std::string& name) const {
  const auto claimant = claimants_.find(name);
  return claimant != claimants_.end() && claimant->second.idle_windows == windows_to_lapse;
}

}  // namespace eigentile::runtime::ledger
