// A worker as its parent sees it.
#pragma once

#include <sys/types.h>

#include <eigentile/sharing.hpp>
#include <functional>
#include <string>
#include <vector>

#include "bench/share/worker.hpp"

namespace eigentile::bench::share {

struct Setup {
  Library library = Library::ours;
  Index order = 0;
  /// NAME=value. Of the variables that set thread counts, the worker gets no others.
  std::vector<std::string> variables{"EIGENTILE_GPUS=none"};
};

/// Starts paused, and is killed at the end.
class Process {
 public:
  explicit Process(const Setup& setup);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  Controls& controls() const { return *controls_; }
  void signal(int number) const;
  /// Calls `done` every millisecond until it is true. Throws if the worker ends, or after two minutes.
  void wait_until(const std::function<bool()>& done) const;

  /// Opens the state of each thread that the worker has now.
  void watch_threads();
  /// Of those, how many are on a CPU or waiting for one.
  int running_threads() const;
  int share_in(const LedgerContents& ledger) const;

 private:
  Controls* controls_;
  pid_t pid_ = 0;
  std::vector<int> thread_states_;
};

}  // namespace eigentile::bench::share
