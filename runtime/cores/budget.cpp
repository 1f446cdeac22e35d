#include "runtime/cores/budget.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <eigentile/settings.hpp>
#include <eigentile/sharing.hpp>
#include <mutex>

#include "runtime/cores/scheduler.hpp"
#include "runtime/os/fork.hpp"

namespace eigentile::runtime {
namespace {

std::atomic<int> framework_threads = 0;
std::atomic<TokenObserver> token_observer = nullptr;

struct TokenLimits {
  /// Or a thread that read the old setting could apply it after the new one.
  std::mutex mutex;
  int budget = 1;
  int share = max_cpu_workers;

  void change(int new_budget, int new_share) {
    if (new_budget == budget && new_share == share) return;
    budget = new_budget;
    share = new_share;
    scheduler().set_tokens(std::min(budget, share));
    if (const TokenObserver observer = token_observer) observer(budget, std::min(budget, share));
  }
};

TokenLimits& token_limits() {
  // Made first, so that a change of the limits cannot fail half-way.
  scheduler();
  return per_process<TokenLimits>([] { return TokenLimits(); });
}

}  // namespace

Budget resolve_budget(const BudgetSetting& setting, const CpuAllocation& allocation) {
  Budget budget{static_cast<int>(allocation.cpus.size()), "the CPUs that the process may run on"};
  const auto cap = [&](double cores, const char* reason) {
    if (cores < budget.cores) budget = {static_cast<int>(cores), reason};
  };
  if (setting.kind == BudgetSetting::Kind::cores) {
    if (setting.amount <= budget.cores) budget = {static_cast<int>(setting.amount), "as set"};
  } else {
    if (allocation.quota) cap(std::max(1.0, std::floor(*allocation.quota)), "the cgroup's CPU quota");
    if (setting.kind == BudgetSetting::Kind::percent) {
      const double share = std::floor(budget.cores * setting.amount / 100);
      cap(setting.amount == 0 ? 0 : std::max(1.0, share), "the percentage that was set");
    } else if (allocation.thread_limit) {
      cap(*allocation.thread_limit, "OMP_NUM_THREADS");
    }
  }
  if (const int threads = framework_threads; threads > 0 && setting.kind == BudgetSetting::Kind::automatic) {
    cap(threads, "the framework's number of threads");
  }
  cap(max_cpu_workers, "the most threads that OpenBLAS serves");
  return budget;
}

int apply_budget() {
  TokenLimits& limits = token_limits();
  const std::lock_guard lock(limits.mutex);
  limits.change(resolve_budget(current_settings().budget, cpu_allocation()).cores, limits.share);
  return limits.budget;
}

void observe_tokens(TokenObserver observer) { token_observer = observer; }

void limit_tokens_to_share(int share) {
  TokenLimits& limits = token_limits();
  const std::lock_guard lock(limits.mutex);
  limits.change(limits.budget, share);
}

}  // namespace eigentile::runtime

void eigentile::set_framework_threads(int threads) noexcept { runtime::framework_threads = threads; }
