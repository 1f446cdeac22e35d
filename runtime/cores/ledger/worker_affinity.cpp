#include "runtime/cores/ledger/worker_affinity.hpp"

#include <utility>

namespace eigentile::runtime::ledger {

void WorkerAffinity::set(const CpuSet& cpus) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(cpus_, cpus) != cpus) ++changes_;
}

void WorkerAffinity::follow() {
  thread_local unsigned followed = 0;
  if (followed == changes_.load(std::memory_order_relaxed)) return;
  std::unique_lock lock(mutex_);
  followed = changes_;
  const CpuSet cpus = cpus_;
  lock.unlock();
  move_this_thread_to(cpus);
}

}  // namespace eigentile::runtime::ledger
