// Keeps the runtime usable in a forked child, where every other thread is gone.
#pragma once

#include <atomic>
#include <mutex>

namespace eigentile::runtime {

/// A mutex that fork takes first, so that the child finds it free and its data whole.
/// No other may be taken while it is held.
class ForkSafeMutex : public std::mutex {
 public:
  ForkSafeMutex();
  ~ForkSafeMutex();
};

/// How many forks lie between the first process and this one. State that belongs to threads remembers the
/// generation that made it.
int fork_generation();

/// The one T of this process, made by `make` on first use and never destroyed. A forked child makes its own.
/// Threads that race for the first may each call `make`; one result wins.
template <class T, class Make>
T& per_process(const Make& make) {
  struct Instance {
    int generation;
    T value;
    // Keeps the parent's reachable: its locks may be held, so it cannot be destroyed.
    Instance* parents;
  };
  static std::atomic<Instance*> current = nullptr;
  Instance* seen = current.load(std::memory_order_acquire);
  if (seen != nullptr && seen->generation == fork_generation()) return seen->value;
  auto* made = new Instance{fork_generation(), make(), seen};
  if (current.compare_exchange_strong(seen, made)) return made->value;
  delete made;
  return seen->value;
}

}  // namespace eigentile::runtime
