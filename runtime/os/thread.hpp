#pragma once

#include <functional>
#include <thread>

namespace eigentile::runtime {

/// A thread that takes no signals and runs on all of the process's CPUs, however the caller is pinned.
/// Threads that it starts inherit both. Throws ResourceError if the system refuses.
std::thread start_thread(const char* name, std::function<void()> body);

/// For such a thread, now and then: moves it if the process's CPUs have changed.
void follow_cpu_allocation();

}  // namespace eigentile::runtime
