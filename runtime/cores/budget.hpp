// How many threads of this process may compute at once.
#pragma once

#include "runtime/config/settings.hpp"
#include "runtime/os/cpu_allocation.hpp"

namespace eigentile::runtime {

/// OpenBLAS has work buffers for this many concurrent calls.
inline constexpr int max_cpu_workers = 128;

struct Budget {
  int cores = 0;
  const char* reason = "";
};

Budget resolve_budget(const BudgetSetting& setting, const CpuAllocation& allocation);

/// Resolves the current setting and returns it. The scheduler gets that many tokens, or the share if less.
int apply_budget();

/// The most tokens that the other processes leave to this one. `max_cpu_workers` lifts the limit.
void limit_tokens_to_share(int share);

/// Is told of every change of the budget or the share.
using TokenObserver = void (*)(int budget, int tokens) noexcept;
void observe_tokens(TokenObserver observer);

}  // namespace eigentile::runtime
