// Finds the claims that no real load backs. Anyone can write a record, so the CPU time that records report
// counts only as far as the kernel has seen the machine busy.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "runtime/cores/ledger/directory.hpp"
#include "runtime/os/clock.hpp"

namespace eigentile::runtime::ledger {

class ClaimAudit {
 public:
  /// Takes every survey, of which `own_name` is this process's fresh record. While others claim cores, it
  /// calls `read_busy_seconds` for the whole machine a few times a second.
  void observe(const Records& records, const std::string& own_name, Clock::time_point now,
               const std::function<double()>& read_busy_seconds);

  /// True once three windows in a row have shown next to no load, and false after the first that shows some.
  bool is_unbacked(const std::string& name) const;

 private:
  struct Claimant {
    /// At the start of the window.
    std::uint64_t cpu_nanoseconds = 0;
    int idle_windows = 0;
  };

  /// `busy` is the machine's load over the window, in cores.
  void judge_window(const Records& records, const std::string& own_name, double seconds, double busy);

  /// The others whose claims have stood since the window began.
  std::map<std::string, Claimant> claimants_;
  Clock::time_point window_start_;
  double busy_at_start_ = 0;
  std::uint64_t own_nanoseconds_at_start_ = 0;
};

}  // namespace eigentile::runtime::ledger
