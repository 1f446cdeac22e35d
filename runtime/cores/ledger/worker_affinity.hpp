// Keeps the workers on the CPUs of the process's share. No other thread is ever moved.
#pragma once

#include <atomic>
#include <mutex>

#include "runtime/os/cpu_set.hpp"

namespace eigentile::runtime::ledger {

class WorkerAffinity {
 public:
  /// Where the workers are when they start.
  explicit WorkerAffinity(const CpuSet& cpus) : cpus_(cpus) {}

  void set(const CpuSet& cpus);
  /// Moves the calling thread, if the CPUs have changed since it last called.
  void follow();

 private:
  std::mutex mutex_;
  CpuSet cpus_;
  std::atomic<unsigned> changes_ = 0;
};

}  // namespace eigentile::runtime::ledger
