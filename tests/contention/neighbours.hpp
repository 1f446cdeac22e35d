#pragma once

#include <atomic>
#include <thread>

namespace eigentile::test {

/// While it lives, other streams keep every multiprocessor of GPU 0 busy with shared-memory, global-memory
/// and tensor-core work, in changing mixtures. Their blocks are small and short, so that ours run beside
/// them.
class Neighbours {
 public:
  Neighbours();

  /// How many kernels have been queued so far. Negative once CUDA has failed.
  long launches() const { return launches_; }

 private:
  std::atomic<long> launches_ = 0;
  std::jthread thread_;
};

}  // namespace eigentile::test
