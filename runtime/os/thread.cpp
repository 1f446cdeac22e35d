#include "runtime/os/thread.hpp"

#include <pthread.h>

#include <csignal>
#include <eigentile/error.hpp>
#include <string>
#include <system_error>
#include <utility>

#include "runtime/os/cpu_allocation.hpp"
#include "runtime/os/cpu_set.hpp"

namespace eigentile::runtime {

std::thread start_thread(const char* name, std::function<void()> body) {
  // Read here, where it may throw.
  cpu_allocation();
  try {
    return std::thread([name, body = std::move(body)] {
      sigset_t signals;
      sigfillset(&signals);
      // A fault in a codelet should still reach the host's crash handler.
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&signals, fault);
      pthread_sigmask(SIG_SETMASK, &signals, nullptr);
      pthread_setname_np(pthread_self(), name);
      follow_cpu_allocation();
      body();
    });
  } catch (const std::system_error& error) {
    throw ResourceError(std::string("cannot start a thread: ") + error.what());
  }
}

void follow_cpu_allocation() {
  thread_local const CpuAllocation* followed = nullptr;
  const CpuAllocation& allocation = cpu_allocation();
  if (std::exchange(followed, &allocation) != &allocation) move_this_thread_to(to_set(allocation.cpus));
}

}  // namespace eigentile::runtime
