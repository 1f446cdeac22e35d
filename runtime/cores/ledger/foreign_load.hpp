// How many CPUs are kept busy by programs outside the ledger: the kernel's total, less what the members
// report of themselves.
#pragma once

#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>

#include "runtime/cores/ledger/directory.hpp"
#include "runtime/os/clock.hpp"

namespace eigentile::runtime::ledger {

/// How long these CPUs have run anything, from the text of /proc/stat. Zero if it does not say.
double busy_seconds(std::istream& proc_stat, const CpuSet& cpus);

class ForeignLoad {
 public:
  /// Takes every survey, but calls `read_busy_seconds` for the mask only a few times a second.
  void observe(const Records& records, const CpuSet& mask, Clock::time_point now,
               const std::function<double()>& read_busy_seconds);

  /// Rises once two windows in a row show the load, and falls with the first that does not.
  int cores() const { return cores_; }

 private:
  void add_members_time(const Records& records, const CpuSet& mask);

  std::map<std::string, std::uint64_t> last_cpu_nanoseconds_;
  std::optional<Clock::time_point> window_start_;
  double busy_at_start_ = 0;
  double members_seconds_ = 0;
  double previous_load_ = 0;
  int cores_ = 0;
};

}  // namespace eigentile::runtime::ledger
