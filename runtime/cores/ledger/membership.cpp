#include "runtime/cores/ledger/membership.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <random>

#include "runtime/os/fork.hpp"
#include "runtime/os/thread.hpp"

namespace eigentile::runtime::ledger {
namespace {

using namespace std::chrono_literals;

/// A loop of calls keeps its claim from one to the next.
constexpr auto linger = 20ms;
constexpr auto shortest_beat = 20ms;
/// Well within the time after which a heartbeat is stale.
constexpr auto longest_beat = 250ms;
constexpr auto retry_interval = 1s;
/// With work, but with no task begun and next to no CPU time used for so long, a process is hung.
constexpr auto hang_time = 1s;
constexpr std::uint64_t progress_cpu_nanoseconds = 200'000'000;
constexpr int gpu_choice_rounds = 8;

/// Everyone reads everyone's record, so many processes beat more slowly. Where they outnumber the CPUs they
/// beat more slowly still: each has one thread, and the end of another changes nothing.
Clock::duration beat_interval(const Records& records, const Record& own) {
  const auto rivals = std::ranges::count_if(records, [&](const auto& entry) {
    return claims_cores(entry.second, own.heartbeat) && (entry.second.claim.mask & own.claim.mask).any();
  });
  const auto crowding = std::max<std::ptrdiff_t>(1, rivals / size_of(own.claim.mask));
  return std::clamp<Clock::duration>(std::ssize(records) * crowding * 1250us, shortest_beat, longest_beat);
}

double read_busy_seconds(const CpuSet& cpus) {
  std::ifstream proc_stat("/proc/stat");
  return busy_seconds(proc_stat, cpus);
}

std::uint64_t process_cpu_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec * std::uint64_t{1'000'000'000} + time.tv_nsec;
}

/// Since Linux 6.12 a thread with a short time slice runs as soon as it wakes. Otherwise the monitor queues
/// behind a worker for far longer than a beat takes. Older kernels ignore the request.
void ask_for_short_time_slices() {
  // The first version of sched_attr, which glibc has only lately begun to declare.
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime = std::chrono::nanoseconds(300us).count();
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void leave_at_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] { membership().leave(); });
}

}  // namespace

Membership::Membership() : affinity_(to_set(cpu_allocation().cpus)), beat_interval_(shortest_beat) {
  record_.pid = getpid();
  record_.name = to_label(program_invocation_short_name);
}

int Membership::claim() noexcept {
  last_work_ = Clock::now();
  const std::lock_guard lock(mutex_);
  try {
    const Settings settings = current_settings();
    const std::string path = ledger_directory();
    const CpuAllocation& allocation = cpu_allocation();
    const bool changed = path != path_ || &allocation != allocation_ ||
                         resolve_budget(settings.budget, allocation).cores != record_.claim.cap;
    if (!changed && (has_work_ || path_.empty())) return token_limit_;
    if (!path.empty()) {
      start_monitor();
      has_work_ = true;
      task_began_ = true;
      work_came_.notify_all();
    }
    beat();
    // The first beat loads the topology, which may outlast the claim.
    last_work_ = Clock::now();
    return token_limit_;
  } catch (const std::exception&) {
    return max_cpu_workers;
  }
}

void Membership::work_began() noexcept {
  ++operations_;
  claim();
}

void Membership::work_ended() noexcept {
  last_work_ = Clock::now();
  --operations_;
}

void Membership::task_begins() {
  if (!task_began_.load(std::memory_order_relaxed)) task_began_ = true;
  affinity_.follow();
}

void Membership::start_monitor() {
  if (monitor_.joinable()) return;
  monitor_ = start_thread("eigentile-share", [this] { monitor(); });
}

void Membership::rest() {
  std::unique_lock lock(mutex_);
  if (operations_ > 0 || !monitor_.joinable()) return;
  std::thread monitor = std::move(monitor_);
  has_work_ = false;
  beat();
  lock.unlock();
  work_came_.notify_all();
  monitor.join();
}

void Membership::monitor() {
  ask_for_short_time_slices();
  std::unique_lock lock(mutex_);
  const auto dismissed = [&] { return monitor_.get_id() != std::this_thread::get_id(); };
  for (;;) {
    work_came_.wait(lock, [&] { return has_work_ || dismissed(); });
    if (work_came_.wait_for(lock, beat_interval_, dismissed)) return;
    has_work_ = operations_ > 0 || Clock::now() - last_work_.load() < linger;
    follow_cpu_allocation();
    beat();
  }
}

bool Membership::is_hung() {
  if (task_began_.exchange(false) ||
      record_.cpu_nanoseconds - cpu_at_last_progress_ > progress_cpu_nanoseconds) {
    last_progress_ = Clock::now();
    cpu_at_last_progress_ = record_.cpu_nanoseconds;
  }
  return Clock::now() - last_progress_ > hang_time;
}

void Membership::state_claim(const Settings& settings) {
  const CpuAllocation& allocation = cpu_allocation();
  Claim& claim = record_.claim;
  if (std::exchange(allocation_, &allocation) != &allocation) {
    claim.mask = to_set(allocation.cpus);
    foreign_load_ = {};
  }
  claim.cap = resolve_budget(settings.budget, allocation).cores;
  claim.foreign_load = settings.budget.kind == BudgetSetting::Kind::automatic ? foreign_load_.cores() : 0;
  // As in the budget, a number that was set overrides the quota.
  const bool obeys_quota = allocation.quota && settings.budget.kind != BudgetSetting::Kind::cores;
  claim.quota_group = obeys_quota ? allocation.quota_group : 0;
  claim.quota = obeys_quota ? static_cast<int>(std::min<double>(*allocation.quota, max_cpus)) : 0;
  record_.cpu_nanoseconds = process_cpu_nanoseconds();
  record_.busy = has_work_ && !is_hung() && claim.cap > 0;
}

std::optional<Records> Membership::exchange_records(const Settings& settings) {
  if (std::string path = ledger_directory(); path != path_) {
    path_ = std::move(path);
    directory_.reset();
    next_attempt_ = {};
  }
  state_claim(settings);
  if (path_.empty() || has_left_ || Clock::now() < next_attempt_) return std::nullopt;
  try {
    if (!directory_) directory_.emplace(path_);
    leave_at_exit();
    record_.heartbeat = heartbeat_clock();
    own_name_ = directory_->publish(record_);
    return directory_->survey().records;
  } catch (const std::exception&) {
    directory_.reset();
    next_attempt_ = Clock::now() + retry_interval;
    return std::nullopt;
  }
}

Share Membership::own_share(const Records& records) {
  std::vector<Claim> claims;
  std::size_t own = 0;
  for (const auto& [name, record] : records) {
    if (name == own_name_) own = claims.size();
    if (claims_cores(record, record_.heartbeat) && !audit_.is_unbacked(name)) claims.push_back(record.claim);
  }
  if (claims != claims_) {
    if (!topology_) topology_ = load_topology();
    shares_ = compute_shares(*topology_, claims);
    claims_ = std::move(claims);
  }
  return shares_.at(own);
}

void Membership::beat() noexcept {
  Share share;
  try {
    if (const auto records = exchange_records(current_settings())) {
      beat_interval_ = beat_interval(*records, record_);
      const CpuSet& mask = record_.claim.mask;
      foreign_load_.observe(*records, mask, Clock::now(), [&] { return read_busy_seconds(mask); });
      audit_.observe(*records, own_name_, Clock::now(), [] { return read_busy_seconds(~CpuSet()); });
      if (record_.busy != 0) share = own_share(*records);
      if (std::exchange(record_.share, share) != share) directory_->publish(record_);
    }
  } catch (const std::exception&) {
    share = {};
  }
  const bool has_share = share.threads > 0;
  affinity_.set(has_share ? share.cpus : record_.claim.mask);
  token_limit_ = has_share ? static_cast<int>(share.threads) : max_cpu_workers;
  limit_tokens_to_share(token_limit_);
}

void Membership::set_gpu(int ordinal, const std::string& address) {
  record_.gpu = to_label(address);
  record_.claim.near_gpu = cpus_near_device(address);
  gpu_ordinal_ = ordinal;
}

void Membership::use_gpu(int ordinal, PciAddress address_of) {
  if (gpu_ordinal_ == ordinal) return;
  const std::lock_guard lock(mutex_);
  set_gpu(ordinal, address_of(ordinal));
  beat();
}

int Membership::choose_gpu(std::span<const int> ordinals, PciAddress address_of) {
  std::vector<std::string> addresses(ordinals.size());
  std::ranges::transform(ordinals, addresses.begin(), address_of);
  const Settings settings = current_settings();
  const std::lock_guard lock(mutex_);
  std::optional<std::size_t> choice;
  // Processes that start together see the same counts. So each looks again once its choice is published.
  for (int round = 0; round < gpu_choice_rounds; ++round) {
    const auto records = exchange_records(settings);
    if (!records) break;
    std::vector<std::string> taken;
    for (const auto& [name, record] : *records) {
      if (name != own_name_) taken.push_back(to_text(record.gpu));
    }
    const std::size_t best =
        least_taken(addresses, taken, choice, taken.empty() ? 0 : std::random_device()());
    if (std::exchange(choice, best) == best) break;
    set_gpu(ordinals[best], addresses[best]);
  }
  return ordinals[choice.value_or(0)];
}

void Membership::leave() {
  const std::lock_guard lock(mutex_);
  has_left_ = true;
  directory_.reset();
}

Membership& membership() {
  return per_process<Membership>([] { return Membership(); });
}

}  // namespace eigentile::runtime::ledger
