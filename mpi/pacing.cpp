#include "mpi/pacing.hpp"

#include <atomic>
#include <optional>
#include <thread>

#include "runtime/cores/scheduler.hpp"
#include "runtime/os/clock.hpp"

namespace eigentile::mpi {
namespace {

using namespace std::chrono_literals;
using runtime::Clock;

/// A reply within one node takes less.
constexpr Clock::duration burst = 30us;
constexpr Clock::duration shortest_nap = 20us;
constexpr Clock::duration longest_nap = 500us;

std::atomic<bool> has_progressed = false;
std::atomic<bool> is_asleep = true;

// For the MPI thread alone.
thread_local std::optional<runtime::Token> token;
Clock::time_point last_progress;
Clock::time_point end_of_burst;

}  // namespace

void note_progress() {
  is_asleep = false;
  has_progressed = true;
}

void wait_until_thread_sleeps() { is_asleep.wait(false); }

// The hooks of cmake/starpu/pace-the-mpi-thread.patch.

extern "C" void eigentile_mpi_thread_sleeps() {
  token.reset();
  is_asleep = true;
  is_asleep.notify_all();
}

extern "C" void eigentile_mpi_thread_has_polled() {
  is_asleep = false;
  const Clock::time_point now = Clock::now();
  if (has_progressed.exchange(false)) {
    last_progress = now;
    end_of_burst = now + burst;
  }
  if (now >= end_of_burst) {
    token.reset();
    // It adds at most an eighth to any wait.
    std::this_thread::sleep_for(std::clamp((now - last_progress) / 8, shortest_nap, longest_nap));
  }
  if (token) return;
  // To wait for a task to end here would keep whole ranks idle elsewhere.
  token.emplace(runtime::Token::AtOnce{});
  end_of_burst = Clock::now() + burst;
}

}  // namespace eigentile::mpi
