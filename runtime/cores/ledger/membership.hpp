// This process's part in the ledger: it claims cores while it has work, and makes the scheduler follow its
// share. A monitor thread renews the claim, and sleeps when there is none.
//
// Whatever goes wrong with the ledger leaves the process on its own budget, and it tries again later.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "runtime/cores/budget.hpp"
#include "runtime/cores/ledger/claim_audit.hpp"
#include "runtime/cores/ledger/directory.hpp"
#include "runtime/cores/ledger/foreign_load.hpp"
#include "runtime/cores/ledger/worker_affinity.hpp"
#include "runtime/os/clock.hpp"

namespace eigentile::runtime::ledger {

/// Names the GPU of an ordinal alike in every process.
using PciAddress = std::string (*)(int ordinal);

class Membership {
 public:
  /// Touches no file and starts no thread.
  Membership();

  /// Claims cores for a moment, and returns the most threads that the process may run now.
  int claim() noexcept;
  /// The claim stands from the first until a moment after the second. They nest.
  void work_began() noexcept;
  void work_ended() noexcept;
  /// For a worker, before each task.
  void task_begins();

  /// Tells the others, and draws the share towards this GPU.
  void use_gpu(int ordinal, PciAddress address_of);
  /// One of those that the fewest other processes use.
  int choose_gpu(std::span<const int> ordinals, PciAddress address_of);

  /// Withdraws the claim and ends the monitor, unless there is work. The next claim starts it again.
  void rest();
  /// For good, as the process ends.
  void leave();

 private:
  void monitor();

  // These need the mutex.
  void start_monitor();
  bool is_hung();
  void state_claim(const Settings& settings);
  void set_gpu(int ordinal, const std::string& address);
  /// Writes the record and reads the others. Nothing if the ledger is off or broken.
  std::optional<Records> exchange_records(const Settings& settings);
  Share own_share(const Records& records);
  /// One round: states the claim, reads the others', and applies the share.
  void beat() noexcept;

  std::atomic<int> operations_ = 0;
  std::atomic<Clock::time_point> last_work_;
  std::atomic<bool> task_began_ = false;
  std::atomic<int> gpu_ordinal_ = -1;
  WorkerAffinity affinity_;

  std::mutex mutex_;
  std::condition_variable work_came_;
  bool has_work_ = false;
  std::thread monitor_;
  bool has_left_ = false;
  int token_limit_ = max_cpu_workers;

  Record record_;
  /// What the record's mask was taken from.
  const CpuAllocation* allocation_ = nullptr;
  std::string path_;
  std::optional<Directory> directory_;
  std::string own_name_;
  Clock::time_point next_attempt_;
  Clock::duration beat_interval_;
  ForeignLoad foreign_load_;
  ClaimAudit audit_;

  Clock::time_point last_progress_;
  std::uint64_t cpu_at_last_progress_ = 0;

  std::optional<Topology> topology_;
  /// The last input and result of `compute_shares`.
  std::vector<Claim> claims_;
  std::vector<Share> shares_;
};

Membership& membership();

}  // namespace eigentile::runtime::ledger
