#include "runtime/os/fork.hpp"

#include <pthread.h>

#include <atomic>
#include <vector>

namespace eigentile::runtime {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<std::mutex*> members;
  std::atomic<int> generation = 0;
};

Registry& registry();

void lock_all() {
  registry().mutex.lock();
  for (std::mutex* member : registry().members) member->lock();
}

void unlock_all() {
  for (std::mutex* member : registry().members) member->unlock();
  registry().mutex.unlock();
}

Registry& registry() {
  static Registry& instance = *[] {
    auto* made = new Registry;
    pthread_atfork(lock_all, unlock_all, [] {
      ++registry().generation;
      unlock_all();
    });
    return made;
  }();
  return instance;
}

}  // namespace

ForkSafeMutex::ForkSafeMutex() {
  const std::lock_guard lock(registry().mutex);
  registry().members.push_back(this);
}

ForkSafeMutex::~ForkSafeMutex() {
  const std::lock_guard lock(registry().mutex);
  std::erase(registry().members, this);
}

int fork_generation() { return registry().generation.load(std::memory_order_relaxed); }

}  // namespace eigentile::runtime
