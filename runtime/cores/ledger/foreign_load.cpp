#include "runtime/cores/ledger/foreign_load.hpp"

#include <unistd.h>

#include <algorithm>
#include <istream>
#include <sstream>

#include "runtime/os/text.hpp"

namespace eigentile::runtime::ledger {
namespace {

/// The kernel counts in ticks of 10 ms, and the members' reports are up to a beat old.
constexpr double window_seconds = 0.25;
/// A core is given up when foreign programs use more than the first fraction of it, and taken back below
/// the second. While we compete for it, a program that wants a whole core gets only half or two thirds.
constexpr double yield_above = 0.55;
constexpr double retake_below = 0.3;

int whole_cores(double load, double threshold) {
  return static_cast<int>(std::clamp<double>(load + 1 - threshold, 0, max_cpus));
}

}  // namespace

double busy_seconds(std::istream& proc_stat, const CpuSet& cpus) {
  double ticks = 0;
  for (std::string line; std::getline(proc_stat, line) && line.starts_with("cpu");) {
    std::istringstream fields(line);
    std::string name;
    double user = 0, nice = 0, system = 0;
    fields >> name >> user >> nice >> system;
    const auto cpu = parse_number<unsigned>(std::string_view(name).substr(3));
    if (cpu && *cpu < max_cpus && cpus[*cpu]) ticks += user + nice + system;
  }
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

void ForeignLoad::add_members_time(const Records& records, const CpuSet& mask) {
  std::erase_if(last_cpu_nanoseconds_, [&](const auto& entry) { return !records.contains(entry.first); });
  for (const auto& [name, record] : records) {
    std::uint64_t& last = last_cpu_nanoseconds_.try_emplace(name, record.cpu_nanoseconds).first->second;
    const CpuSet& used = record.share.cpus.any() ? record.share.cpus : record.claim.mask;
    if (record.cpu_nanoseconds > last && used.any()) {
      members_seconds_ +=
          1e-9 * static_cast<double>(record.cpu_nanoseconds - last) * size_of(used & mask) / size_of(used);
    }
    last = record.cpu_nanoseconds;
  }
}

void ForeignLoad::observe(const Records& records, const CpuSet& mask, Clock::time_point now,
                          const std::function<double()>& read_busy_seconds) {
  add_members_time(records, mask);
  const double seconds = std::chrono::duration<double>(now - window_start_.value_or(now)).count();
  if (window_start_ && seconds < window_seconds) return;
  const double busy = read_busy_seconds();
  if (window_start_) {
    // The members' time is known only to a few percent, which on a large machine is whole cores.
    const double load = (busy - busy_at_start_ - 1.03 * members_seconds_) / seconds;
    cores_ = std::max(std::min(cores_, whole_cores(load, retake_below)),
                      whole_cores(std::min(load, previous_load_), yield_above));
    previous_load_ = load;
  }
  window_start_ = now;
  busy_at_start_ = busy;
  members_seconds_ = 0;
}

}  // namespace eigentile::runtime::ledger
